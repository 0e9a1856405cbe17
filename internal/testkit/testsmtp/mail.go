package testsmtp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"strings"
)

// envelope is a mail as the server got it.
type envelope struct {
	from   string
	to     []string
	data   []byte
	hadTLS bool
}

// Mail is a mail as its reader sees it. The standard library decodes it, and not the library that encoded it.
type Mail struct {
	// From and To are the envelope's.
	From   string
	To     []string
	HadTLS bool

	Header  mail.Header
	Subject string
	// Text has \n for each line end, and none at its own end.
	Text string
	// Attachments are the files' contents, by name.
	Attachments map[string]string
}

func decode(received envelope) (Mail, error) {
	decoded := Mail{From: received.from, To: received.to, HadTLS: received.hadTLS, Attachments: map[string]string{}}
	message, err := mail.ReadMessage(bytes.NewReader(received.data))
	if err != nil {
		return decoded, err
	}

	decoded.Header = message.Header
	decoded.Subject, err = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err != nil {
		return decoded, err
	}

	mediaType, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil {
		return decoded, err
	}
	if !strings.HasPrefix(mediaType, "multipart/") {
		err = decoded.addPart("", message.Header.Get("Content-Transfer-Encoding"), message.Body)
		return decoded, err
	}

	err = decoded.addParts(multipart.NewReader(message.Body, parameters["boundary"]))
	return decoded, err
}

func (m *Mail) addParts(parts *multipart.Reader) error {
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := m.addPart(part.FileName(), part.Header.Get("Content-Transfer-Encoding"), part); err != nil {
			return err
		}
	}
}

// addPart takes a part with no file name for the text.
func (m *Mail) addPart(fileName, encoding string, body io.Reader) error {
	switch encoding {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}

	content, err := io.ReadAll(body)
	if fileName == "" {
		m.Text = strings.TrimRight(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	} else {
		m.Attachments[fileName] = string(content)
	}
	return err
}
