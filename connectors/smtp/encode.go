package smtp

import (
	"bytes"
	"encoding/base64"
	"net/mail"
	"regexp"
	"strings"
	"unicode/utf8"

	gomail "github.com/wneessen/go-mail"

	"stevedore/connectors"
)

// lineEnds makes them all alike, since a mail has only one kind.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// encode returns a mail as the server is to get it.
func encode(from *mail.Address, message connectors.Mail) ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(from)
	msg.ToMailAddress(message.To...)
	msg.SetGenHeaderPreformatted(gomail.HeaderSubject, encodeHeader(message.Subject))
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // so that no absence notice comes back
	msg.SetBodyString(gomail.TypeTextPlain, lineEnds.Replace(message.Text))

	for _, file := range message.Attachments {
		mediaType := gomail.WithFileContentType(gomail.ContentType(file.MediaType))
		msg.AttachReadSeeker(file.Name, bytes.NewReader(file.Content), mediaType)
	}

	var encoded bytes.Buffer
	_, err := msg.WriteTo(&encoded)
	return encoded.Bytes(), err
}

// plainWords are printable ASCII, with single spaces between.
var plainWords = regexp.MustCompile(`^[!-~]+( [!-~]+)*$`)

// encodeHeader returns a header's value that reads as this very text.
// The library leaves all ASCII as it is, also where a reader would trim it, decode it, or find its line too long.
func encodeHeader(text string) string {
	const longestPlain = 900 // a line may have 998 bytes
	if plainWords.MatchString(text) && len(text) <= longestPlain && !strings.Contains(text, "=?") {
		return text
	}

	const wordBytes = 39 // which keeps the first line within the 76 characters of RFC 2047
	var words []string
	for text != "" {
		end := min(wordBytes, len(text))
		for end < len(text) && end > wordBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(text[:end]))+"?=")
		text = text[end:]
	}
	return strings.Join(words, "\r\n ")
}
