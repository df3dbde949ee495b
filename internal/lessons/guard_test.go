package lessons

import "testing"

func TestAPrivateNameIsFoundHoweverItIsWritten(t *testing.T) {
	names := []string{"Müller & Söhne", "Acme", "ING", "東芝"}
	for want, texts := range map[bool][]string{
		true: {
			"MULLER SOHNE", "Mueller & Soehne", "Mu\u0308ller-So\u0308hne", "M%C3%BCller%20S%C3%B6hne", "M&uuml;ller &amp; S&ouml;hne",
			"acme's", "https://wiki.acmecorp.example", "ＡＣＭＥ", "Ac**me**", "at ING.", "INGBank", "ing_bank", "Muller and Sohne", "[Müller](a/b) <b>Söhne</b>", "これは東芝の話",
		},
		false: {"testing", "a mac, meant well", "Müller alone", ""},
	} {
		for _, text := range texts {
			if held := Holds(text, names); (held != nil) != want {
				t.Errorf("%q holds %v", text, held)
			}
		}
	}
}
