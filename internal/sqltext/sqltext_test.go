package sqltext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

func withLiterals(dialect connectors.Dialect) connectors.Dialect {
	dialect.Literal = func(value record.Value) string {
		if value.Type.Kind == record.Integer {
			return value.Text
		}
		if dialect.BackslashEscapes {
			value.Text = strings.ReplaceAll(value.Text, `\`, `\\`)
		}
		return "'" + strings.ReplaceAll(value.Text, "'", "''") + "'"
	}
	return dialect
}

var (
	plain      = withLiterals(connectors.Dialect{})
	dollars    = withLiterals(connectors.Dialect{EscapeStrings: true, DollarQuotes: true, NestedComments: true})
	backslash  = withLiterals(connectors.Dialect{BackslashEscapes: true})
	brackets   = withLiterals(connectors.Dialect{BacktickNames: true, BracketNames: true, CommentsEndAtLF: true})
	procedural = withLiterals(connectors.Dialect{AlternativeQuotes: true, ProceduralBlocks: true, CommentsEndAtLF: true})
	backticks  = withLiterals(connectors.Dialect{
		QuoteName:     func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" },
		BacktickNames: true, BackslashEscapes: true, DoubleQuotedLiterals: true, HashComments: true, DashesNeedSpace: true,
	})
)

func always(value record.Value) template.Lookup {
	return func(string) (record.Value, error) { return value, nil }
}

func TestStatementsEndAtTheRightSemicolons(t *testing.T) {
	for _, c := range []struct {
		dialect connectors.Dialect
		sql     string // with ¦ where a statement ends
	}{
		{plain, "a ';'' ;' \";\" /* ; */ -- ;\n b;¦c"},
		{plain, `a '\';¦b`},
		{plain, "a /* /* */;¦b [;¦c q'[';¦d $$;¦e"},
		{plain, "a (b; c);¦d"},
		{plain, "create trigger x begin a; select case when 1 then 2 end; end;¦b"},
		{backslash, `a '\';';¦b`},
		{dollars, `a E'\';' '\';¦b`},
		{dollars, "a E'x'\n'\\';';¦b"},
		{dollars, "a $x$ $$; $x$;¦b$$;¦c"},
		{dollars, "a /* /* */ ; */;¦b -- x\r;¦c"},
		{brackets, "a [;] `;` -- \r;\n b;¦c"},
		{connectors.Dialect{BracketNames: true}, "a [;] `;¦b -- \r;¦c"},
		{connectors.Dialect{AlternativeQuotes: true}, "a -- \r;¦b #;¦c"},
		{backticks, "a `;` [;¦b # ;\n;¦c 1--1;¦d -- ;\n;¦e \"\\\";\";¦f # it's"},
		{procedural, "a q'[it's; ]' NQ'!;'!' q'é;é';¦b seq';'"},
	} {
		var expected []string
		for statement := range strings.SplitSeq(c.sql, "¦") {
			expected = append(expected, strings.TrimSpace(strings.TrimSuffix(statement, ";")))
		}
		statements, err := Statements(strings.ReplaceAll(c.sql, "¦", ""), c.dialect, nil)
		require.NoError(t, err, c.sql)
		require.Equal(t, expected, statements)
	}
}

func TestABlockRunsToItsSlash(t *testing.T) {
	blocks := []string{
		"-- first\nbegin a := 4\n/ 2; b('\n/\n'); end;",
		"DECLARE n NUMBER; BEGIN IF n THEN a; END IF; END;",
		"create or replace editionable package p as procedure q; end;",
		"<<named>> begin a; end;",
	}
	statements, err := Statements("a;\n"+strings.Join(blocks, "\n / \r\n")+"\n/\nb; begin c; end;", procedural, nil)
	require.NoError(t, err)
	require.Equal(t, append(append([]string{"a"}, blocks...), "b", "begin c; end;"), statements)
}

func TestWhatCannotRunIsRefused(t *testing.T) {
	for _, c := range []struct {
		dialect     connectors.Dialect
		sql, reason string
	}{
		{plain, "a; commit", "COMMIT is not allowed"},
		{plain, "begin; a", "BEGIN is not allowed"},
		{procedural, "rollback", "ROLLBACK is not allowed"},
		{plain, "copy t from stdin", "no STDIN"},
		{plain, "a 'b", "never closed"},
		{procedural, "a q'[b'", "never closed"},
		{dollars, "a $$ ${v} $$", "inside $$"},
		{procedural, "a q'[${v}]'", "inside q''"},
		{procedural, "a q'${v}'", "inside q''"},
		{backslash, `a '\${v}'`, "follows a backslash"},
		{brackets, "a [${v}]", "holds a ]"},
	} {
		_, err := Statements(c.sql, c.dialect, always(record.TextValue("x]")))
		require.ErrorContains(t, err, c.reason, c.sql)
	}
}

func TestAVariableIsEscapedForItsPlace(t *testing.T) {
	text := record.TextValue(`a'"\`)
	for _, c := range []struct {
		dialect    connectors.Dialect
		value      record.Value
		sql, bound string
	}{
		{plain, text, "x = ${v}", `x = 'a''"\' `},
		{plain, text, "'<${v}>'", `'<a''"\>'`},
		{plain, text, `"<${v}>"`, `"<a'""\>"`},
		{plain, text, "s.${v:ident}", `s."a'""\"`},
		{plain, text, "${v:raw}", `a'"\`},
		{plain, text, "/*${v}*/", "/* */"},
		{plain, record.IntValue(-1), "1-${v}", "1- (-1) "},
		{plain, record.Value{Null: true}, "(${v})", "(NULL )"},
		{backslash, text, "'${v}'", `'a''"\\'`},
		{dollars, text, "E'${v}'", `E'a''"\\'`},
		{backticks, text, `"${v}"`, `"a'""\\"`},
		{backticks, record.TextValue("a`b"), "s.${v:ident}", "s.`a``b`"},
		{backticks, record.TextValue("a`b"), "`${v}`", "`a``b`"},
		{procedural, text, "q${v}", `q 'a''"\' `},
	} {
		bound, err := Bind(c.sql, c.dialect, always(c.value))
		require.NoError(t, err, c.sql)
		require.Equal(t, c.bound, bound)
	}
}

// FuzzAValueNeverBecomesSQL checks that, whatever stands around it, a value changes neither the words nor the statements.
func FuzzAValueNeverBecomesSQL(f *testing.F) {
	for _, before := range []string{
		"a ", "a '", "a E'", `a "`, "a /* ", "a -- ", "a [", "a q", "a q'[", "a $$", "a # ", "a --", "a `", "a E'x'\n", "begin a('",
	} {
		for _, value := range []string{`'; b; --`, `\'; b; --`, `"; b`, "*/ b", "\n/\nb", "]' b", "$$ b", "\r; b"} {
			f.Add(before, value, "'; c")
			f.Add(before, value, "\"*/]\n; c")
		}
	}

	f.Fuzz(func(t *testing.T, before, value, after string) {
		if strings.Contains(before+"|"+after, "${") || strings.HasSuffix(before, "$") {
			return // another variable, which may be raw
		}

		for _, dialect := range []connectors.Dialect{plain, dollars, backslash, brackets, procedural, backticks} {
			shape := func(value string) (words [][]string, err error) {
				statements, err := Statements(before+"${v}"+after, dialect, always(record.TextValue(value)))
				for _, statement := range statements {
					words = append(words, Words(statement, dialect))
				}
				return words, err
			}
			if words, err := shape(value); err == nil {
				harmless, err := shape("x")
				require.NoError(t, err)
				require.Equal(t, harmless, words)
			}
		}
	})
}
