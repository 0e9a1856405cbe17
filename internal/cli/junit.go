package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"stevedore/internal/workspace/testcase"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitReport has a test that could not be run as an error, and its script as its class.
func junitReport(results []testcase.Result) []byte {
	suite := junitSuite{Name: "stevedore", Tests: len(results)}
	var seconds float64
	for _, result := range results {
		var details strings.Builder
		printTestFailures(&details, result)
		one := junitCase{
			Name: result.Name, Class: cmp.Or(result.Script, suite.Name), File: result.Path, Time: fmt.Sprintf("%.3f", result.Seconds),
		}

		switch {
		case result.Error != "":
			suite.Errors++
			one.Error = &junitProblem{Message: result.Error, Text: details.String()}
		case !result.Passed:
			suite.Failures++
			one.Failure = &junitProblem{Message: result.Failures[0].Message, Text: details.String()}
		}
		suite.Cases = append(suite.Cases, one)
		seconds += result.Seconds
	}

	suite.Time = fmt.Sprintf("%.3f", seconds)
	encoded, _ := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ") // it holds only strings and numbers
	return []byte(xml.Header + string(encoded) + "\n")
}
