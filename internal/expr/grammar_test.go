package expr

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// production is one class of random expression. In a form, {x} is an expression of class x that reads a
// column, {x?} may also be a literal, and {x!} is a column or a literal. No operation has only constants
// under it: PostgreSQL works those out while planning, even in a branch that no row takes.
type production struct{ columns, literals, forms string }

// Items are separated by semicolons. "small" fits the 32-bit parameters of PostgreSQL's functions.
// "mixed" is a decimal whose scale may differ from PostgreSQL's, and "rough" a float whose last bits may.
var grammar = map[string]production{
	"small": {"n", "0; 1; 2; 3; (-1); (-2); 7", `length({text}); char_length({text}); octet_length({text}); strpos({text}, {text?});
		position({text?} IN {text}); {small} % 5; -{small}; regexp_count({text}, {regexp!}); coalesce({small}, {small?})`},
	"int": {`i; j; "Odd Name"`, "0; 1; 2; (-3); 10; 1000; 3000000000; 9223372036854775807", `{int} + {int?}; {int?} - {int}; {int} * {int?};
		{int} / {int?}; {int} % {int?}; mod({int}, {int?}); -{int}; abs({int}); {small}::bigint; ({date} - {date?})::bigint;
		ascii({text})::bigint;
		{int} + {int?} * {int} - {int} / 3 % 2; - {int} * - {int}; CAST(round({dec}) AS bigint); CAST({bool} AS integer)::bigint;
		CAST(CAST({int} AS text) AS bigint); nullif({int}, {int?}); coalesce({int}, {int?}, 0); greatest({int}, {int?}, NULL);
		least({int}, {int?});
		CASE WHEN {bool} THEN {int} WHEN {bool} THEN {int?} END; CASE {int} WHEN {int?} THEN {int} ELSE {int?} END;
		CASE WHEN j <> 0 THEN {int} / j END`},
	"dec": {"a; b; c", "0.0; 0.5; 1.25; (-2.50); 100.001; 1e3; .001; 12345678901234567890.5", `{dec} + {dec?}; {dec?} - {dec};
		{dec} * {dec?};
		{dec} / {dec?}; {dec} % {dec?}; {dec} + {int?}; {int} * {dec?}; {int} / {dec?}; {dec} / {int?}; -{dec}; abs({dec}); sign({dec});
		round({dec}); round({mixed}, {small!}); trunc({dec}); trunc({mixed}, {small!}); floor({mixed}); ceil({mixed}); round({int}, 2);
		CAST({int} AS numeric); CAST(round({dec}, 2) AS numeric(12,3)); CAST(CAST({dec} AS text) AS numeric); nullif({dec}, {dec?});
		extract({datepart!} FROM {date}); extract({datepart!} FROM {stamp}); extract({clockpart!} FROM {stamp});
		extract({clockpart!} FROM {time})`},
	"mixed": {"a; b; c", "1.5; 2", `coalesce({dec}, {mixed?}); greatest({mixed}, {dec?}, {int?}); least({mixed}, {dec?}); {mixed} + {dec?};
		{mixed} * {mixed?}; CASE WHEN {bool} THEN {dec?} ELSE {mixed} END; CASE WHEN {bool} THEN {int} ELSE 0.25 END`},
	"float": {"x; y", "0; 2; 0.1; 1e300", `{float} + {float?}; {float} - {dec}; {float} * {float?}; {float} / {float?};
		{int} * {float}; -{float};
		abs({float}); sign({float}); round({float}); trunc({float}); floor({float}); ceiling({float}); sqrt({float});
		coalesce({float}, {float?});
		greatest({float}, {float?}); least({float}, {small}); nullif({float}, {float?}); date_part('doy', {stamp})`},
	"rough": {"x", "", "power({float}, {small!}); {float} ^ 0.5; exp({float}); ln({float}); log({float})"},
	"text": {"s; t", "''; 'a'; 'ab'; ' '; 'é'; 'it''s'; ','; 'Ab c'", `{text} || {text?}; {text?} || {int}; {text} || {dec};
		{text} || {date};
		lower({text}); upper({text}); initcap({text}); trim({text}); btrim({text}, {text?}); ltrim({text}); rtrim({text}, {text?});
		trim(LEADING {text?} FROM {text}); trim(BOTH FROM {text}); trim(TRAILING 'a' FROM {text}); left({text}, {small?});
		right({text}, {small?});
		substring({text}, {small?}); substr({text}, {small?}, {small?}); substring({text} FROM {small?} FOR {small?});
		substring({text} FOR {small?});
		replace({text}, {text?}, {text?}); translate({text}, {text?}, {text?}); split_part({text}, {text?}, {small?});
		lpad({text}, {small?}); lpad({text}, {small?}, {text?}); rpad({text}, {small?}, {text?}); repeat({text}, {small!}); reverse({text});
		concat({text}, {int?}, NULL, {dec}); concat_ws({text?}, {text}, {int}, {stamp}); md5({text}); chr({small} + 64);
		CAST({int} AS text); {dec}::text; {bool}::text; {date}::varchar; {stamp}::text; {time}::text;
		encode(decode(md5({text}), 'hex'), 'base64');
		regexp_replace({text}, {regexp!}, '<\&\1>'); regexp_replace({text}, {regexp!}, '-', 'gi'); regexp_substr({text}, {regexp!});
		to_char({stamp}, {format!}); to_char({date}, {format!}); coalesce({text}, {text?}); nullif({text}, {text?});
		greatest({text}, {text?});
		CASE WHEN {bool} THEN {text?} ELSE {text} END; CASE {text} WHEN {text?} THEN 'yes' WHEN {text} THEN NULL ELSE 'no' END`},
	"bool": {"p; q", "", `{bool} AND {bool}; {bool} OR {bool}; NOT {bool}; NOT {bool} AND {bool} OR {bool};
		{bool} OR {int} > 0 AND NOT {text} = 'a';
		{bool} IS TRUE; {bool} IS NOT FALSE; {bool} IS UNKNOWN; {bool} = {bool}; {int} IS NULL; {text} IS NOT NULL;
		{int} + 1 > {int} IS NULL;
		{int} {compare!} {int?}; {mixed} {compare!} {mixed?}; {int} {compare!} {dec?}; {float} {compare!} {float?};
		{float} {compare!} {int};
		{text} {compare!} {text?}; {date} {compare!} {date?}; {stamp} {compare!} {date?}; {time} {compare!} {time?};
		{instant} {compare!} {stamp};
		{date} > '2020-01-01'; {int} < '5'; z {compare!} w; {int} IS DISTINCT FROM {int?}; {text} IS NOT DISTINCT FROM {text?};
		{int} BETWEEN {int?} AND {int?}; {mixed} NOT BETWEEN {dec?} AND {int?}; {text} BETWEEN 'a' AND {text} AND {bool};
		{int} IN ({int!}, {int!}, 1); {int} NOT IN ({int!}, 2, NULL); {text} IN ({text!}, {text!}); {mixed} IN ({dec!}, 1, 0);
		{text} LIKE {like!}; {text} NOT ILIKE {like!}; {text} || 'x' LIKE 'a!%%' ESCAPE '!'; {text} ~ {regexp!}; {text} !~* {regexp!};
		regexp_like({text}, {regexp!}, 'i'); starts_with({text}, {text?}); coalesce({bool}, {bool}); {small}::boolean`},
	"date": {"d; e", "DATE '2024-02-29'; DATE '1969-12-31'", `{date} + {small?}; {date} - {small?}; {small} + {date?}; date({stamp});
		make_date(2023 + {small!}, {small}, 28 + {small!}); {date}::text::date; date_trunc('day', {stamp})::date; coalesce({date}, {date?});
		least({date}, {date?}); to_date(to_char({date}, 'DD Mon YYYY'), 'DD Mon YYYY'); to_date(to_char({date}, 'YYYYDDD'), 'YYYYDDD')`},
	"stamp": {"m", "TIMESTAMP '2024-01-31 23:59:59.5'", `{stamp} + {interval!}; {stamp} - {interval!}; {date} + {interval!};
		{date} + {time};
		{stamp} + {small} * INTERVAL '1 month'; {stamp} - INTERVAL '90 minutes' * {small}; date_trunc({unit!}, {stamp});
		CAST({date} AS timestamp);
		{instant} AT TIME ZONE {zone!}; greatest({stamp}, {date?}); CASE WHEN {bool} THEN {stamp?} ELSE {date} END;
		make_timestamp(2024, 2, 28 + {small!}, {small}, 59, 1.5)`},
	"instant": {
		"u", "", "{stamp} AT TIME ZONE {zone!}; timezone({zone!}, {stamp}); {instant} + {interval!}; " +
			"date_trunc({unit!}, {instant}); {stamp}::timestamptz",
	},
	"time": {"k", "TIME '12:00'", "{time} + INTERVAL '5 hours'; {time} - INTERVAL '01:30:15'; CAST({stamp} AS time)"},

	"compare":   {literals: "=; <>; !=; <; <=; >; >="},
	"like":      {literals: `'a%'; '%b%'; '_'; '%'; ''; '%a_c'; 'É%'; '%\%%'; '%a%a%'`},
	"regexp":    {literals: `'a'; '^[a-z]+'; '(b+)c'; '\d+'; '\s'; '.$'; '(é|,)'`},
	"datepart":  {literals: "year; quarter; month; week; day; dow; isodow; doy; isoyear"},
	"clockpart": {literals: "hour; minute; second; milliseconds; microseconds; epoch"},
	"unit":      {literals: "'year'; 'quarter'; 'month'; 'week'; 'day'; 'hour'; 'minute'; 'second'"},
	"zone":      {literals: "'UTC'; 'Europe/Amsterdam'; 'America/New_York'; 'Asia/Kolkata'"},
	"interval": {literals: "INTERVAL '1 month'; INTERVAL '1 year 2 days'; INTERVAL '-13 months'; INTERVAL '36' hour; " +
		"INTERVAL '1 mon -1 sec'"},
	"format": {literals: `'YYYY-MM-DD'; 'FMDD FMMonth YY'; 'Day DY mon MONTH'; 'HH24:MI:SS.US'; 'HH12 am MS'; 'IYYY-IW-ID'; 'Q WW D DDD';
		'YYYY"y"MM'`},
}

var (
	resultClasses = strings.Fields("int dec dec mixed float rough text text text bool bool bool date stamp instant time")
	placeholder   = regexp.MustCompile(`\{(\w+)([?!]?)\}`)
)

func pick(random *rand.Rand, items string) string {
	choices := strings.Split(strings.Trim(items, ";"), ";")
	return strings.TrimSpace(choices[random.IntN(len(choices))])
}

func randomExpression(random *rand.Rand, class string, depth int) string {
	return placeholder.ReplaceAllStringFunc(pick(random, grammar[class].forms), func(hole string) string {
		match := placeholder.FindStringSubmatch(hole)
		rule, mark := grammar[match[1]], match[2]
		switch {
		case mark == "!":
			return pick(random, rule.columns+";"+rule.literals)
		case mark == "?" && random.IntN(2) == 0:
			return pick(random, rule.literals)
		case depth == 0 || random.IntN(3) == 0:
			return pick(random, rule.columns)
		}
		return "(" + randomExpression(random, match[1], depth-1) + ")"
	})
}
