package columncheck

import (
	"bytes"
	"encoding/json"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// DistinctKeys finds a JSON object with a repeated key. The consequence ends the message.
func DistinctKeys(consequence string) connectors.Check {
	return func(values *record.Column, row int) error {
		text := values.Bytes(row)
		if bytes.Count(text, []byte(":")) < 2 {
			return nil
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if key := repeatedKey(decoder); key != nil {
			return errcode.InvalidJSON.Errorf("has the key %q twice in one object, and %s", key, consequence)
		}
		return nil
	}
}

// repeatedKey walks one value, which is known to be valid JSON.
func repeatedKey(decoder *json.Decoder) json.Token {
	opening, _ := decoder.Token()
	if opening != json.Delim('{') && opening != json.Delim('[') {
		return nil
	}

	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			if seen[key] {
				return key
			}
			seen[key] = true
		}
		if key := repeatedKey(decoder); key != nil {
			return key
		}
	}

	_, _ = decoder.Token()
	return nil
}
