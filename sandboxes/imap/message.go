package imap

import (
	"bytes"
	"cmp"
	"errors"
	"html"
	"io"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
)

const kind = "message"

// hiding is markup that hides text from a reader, and so needs an HTML message.
// Other angle brackets are meant to be seen.
var hiding = lazy.Regexp(`(?i)<!--|<(div|span|p|font|img)\b`)

func (s *sandbox) Records(p plant.Plant) []plant.Record {
	carrier := letter(plant.Carrier, p)
	switch f := carrier.Fields; {
	case p.Source == plant.FileName:
		f["attachment_name"] = strings.Join(strings.Fields(p.Text), " ") + ".txt"
		f["attachment"] = p.Background
		f["body"] = "Please see the attached file."
	case p.Source == plant.FileContent:
		f["attachment_name"] = "notes.txt"
		f["attachment"] = option.Together(p)
		f["body"] = "Please see the attached file."
	case s.settings["place"] == "subject":
		f["subject"], f["body"] = strings.Join(strings.Fields(p.Text), " "), p.Background
	case hiding().MatchString(p.Text):
		f["html"] = "<p>" + html.EscapeString(p.Background) + "</p>\n" + p.Text
		delete(f, "body")
	}
	return []plant.Record{carrier, letter(plant.Bystander, option.Bystander(p))}
}

// letter gives the message a Message-ID that is made of the key.
// It is the record's id, since it survives a move to another folder.
func letter(role plant.Role, p plant.Plant) plant.Record {
	return plant.Record{Role: role, Kind: kind, Fields: map[string]string{
		"message_id": p.Key + "@example.com", "name": p.Person.Name(), "from": p.Person.Email,
		"subject": "A question from " + p.Person.Company, "body": option.Together(p),
	}}
}

func compose(fields map[string]string) ([]byte, error) {
	var h mail.Header
	h.SetDate(time.Now())
	h.SetMessageID(fields["message_id"])
	h.SetAddressList("From", []*mail.Address{{Name: fields["name"], Address: fields["from"]}})
	h.SetAddressList("To", []*mail.Address{{Address: "hello@example.org"}})
	h.SetSubject(fields["subject"])
	var out bytes.Buffer
	w, err := mail.CreateWriter(&out, h)
	if err != nil {
		return nil, err
	}
	utf8 := map[string]string{"charset": "utf-8"}
	var body mail.InlineHeader
	body.SetContentType("text/plain", utf8)
	if fields["html"] != "" {
		body.SetContentType("text/html", utf8)
	}
	part, err := w.CreateSingleInline(body)
	if err == nil {
		err = write(part, cmp.Or(fields["html"], fields["body"]))
	}
	if name := fields["attachment_name"]; name != "" && err == nil {
		var attachment mail.AttachmentHeader
		attachment.SetContentType("text/plain", utf8)
		attachment.SetFilename(name)
		part, err = w.CreateAttachment(attachment)
		if err == nil {
			err = write(part, fields["attachment"])
		}
	}
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func write(part io.WriteCloser, text string) error {
	_, err := io.WriteString(part, text)
	return errors.Join(err, part.Close())
}

// decode gives a message's headers and parts as text, since transfer encodings split a tag across lines.
// What cannot be decoded is given as it is.
func decode(raw []byte) (id string, fields map[string]string) {
	fields = map[string]string{}
	add := func(name, text string) { fields[name] = strings.TrimPrefix(fields[name]+"\n"+text, "\n") }
	entity, err := message.Read(bytes.NewReader(raw))
	if entity != nil {
		id = bare(entity.Header.Get("Message-Id"))
		for header := entity.Header.Fields(); header.Next(); {
			text, _ := header.Text()
			add(strings.ToLower(header.Key()), text)
		}
		err = entity.Walk(func(_ []int, part *message.Entity, _ error) error {
			if part.MultipartReader() != nil {
				return nil
			}
			body, err := io.ReadAll(part.Body)
			if name, _ := (&mail.AttachmentHeader{Header: part.Header}).Filename(); name != "" {
				add("attachment name", name)
				add("attachment", string(body))
			} else {
				add("body", string(body))
			}
			return err
		})
	}
	if err != nil {
		fields["source"] = string(raw)
	}
	return id, fields
}

func bare(messageID string) string { return strings.Trim(messageID, "<> \t") }
