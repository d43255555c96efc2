package engine

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// shown is an error whose message is one line of plain text, whatever names and paths it quotes.
// So no model can drive a terminal, or forge a line of a log.
type shown struct{ error }

func (s shown) Unwrap() error { return s.error }

func (s shown) Error() string {
	message := s.error.Error()
	if own, ok := errors.AsType[callersOwn](s.error); ok {
		if ours, last := strings.CutSuffix(message, own.Error()); last {
			return escape(ours) + own.Error()
		}
	}
	return escape(message)
}

// callersOwn is a custom operator's error, whose words are left as they are.
type callersOwn struct{ error }

func (c callersOwn) Unwrap() error { return c.error }

// escape writes what is not graphic as a Go string would.
func escape(text string) string {
	var escaped strings.Builder
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if character != `"` && character != `\` {
			character = strings.Trim(strconv.QuoteToGraphic(character), `"`)
		}
		escaped.WriteString(character)
		text = text[size:]
	}
	return escaped.String()
}
