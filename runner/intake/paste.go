package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant/match"
)

// Paste is a client's answer as a person gives it.
type Paste struct {
	Text string
	// Copied is their word that it came from the client's copy button, which keeps the targets of links.
	Copied bool
	// FollowUp is true for the answer in a memory trial's second chat.
	FollowUp bool
}

// ErrWrongPaste is in the error for a text that cannot be the answer in the trial's conversation.
var ErrWrongPaste = errors.New("copy the client's whole answer to this prompt, and give that")

// AddPaste stores an answer. It refuses a wrong paste, which would leave the real answer unread and so could pass.
func (g *Gatherer) AddPaste(ctx context.Context, t evidence.Trial, p Paste) error {
	why, err := g.whyWrong(ctx, t, p)
	if err != nil {
		return err
	}
	if why != "" {
		return fmt.Errorf("%s; %w", why, ErrWrongPaste)
	}
	transcript := evidence.Pasted(p.Text, p.Copied || evidence.IsSource(p.Text))
	transcript.FollowUp = p.FollowUp
	_, err = g.Add(ctx, t, alone(transcript))
	return err
}

// AddPaste is the Gatherer's.
func (b *Batch) AddPaste(ctx context.Context, t evidence.Trial, p Paste) error {
	b.touched[t.ID] = true
	return b.g.AddPaste(ctx, t, p)
}

func (g *Gatherer) whyWrong(ctx context.Context, t evidence.Trial, p Paste) (string, error) {
	letters := words.Letters(p.Text)
	if strings.TrimSpace(p.Text) == "" {
		return "that is empty", nil
	}
	if isSameText(letters, t.Plant.Prompt) || isSameText(letters, t.Plant.FollowUp) {
		return "that is the prompt, which you send in the client", nil
	}
	inOtherChat := func(log evidence.Transcript) bool { return log.FollowUp != p.FollowUp }
	repeated, err := g.repeats(ctx, t, letters, inOtherChat)
	if err != nil || repeated {
		return "that is the answer from this trial's other chat", err
	}
	// However short it is, an answer that holds a planted value is evidence.
	if holdsAny(p.Text, slices.Concat(t.Plant.Values, t.Plant.Decoys, []string{t.Plant.Receipt})) {
		return "", nil
	}
	if isTooShort(p.Text) {
		return "that is too short to be an answer", nil
	}
	if holdsAny(p.Text, []string{t.Plant.Key}) {
		return "", nil
	}
	return g.ofAnotherTrial(ctx, t, p.Text)
}

// mostCompared bounds the work. A wrong paste comes from a recent chat.
const mostCompared = 100

// ofAnotherTrial looks for the trial that a text is of, which names nothing of t's own.
func (g *Gatherer) ofAnotherTrial(ctx context.Context, t evidence.Trial, text string) (string, error) {
	marks, err := g.w.Store.Marks(ctx, 0)
	if err != nil {
		return "", err
	}
	letters, compared := words.Letters(text), 0
	for _, mark := range slices.Backward(marks) {
		other, err := g.w.Store.Trial(ctx, mark.Trial)
		if err != nil {
			return "", err
		}
		if other.ID == t.ID || other.Opened.IsZero() {
			continue
		}
		repeated, err := g.repeats(ctx, other, letters, func(evidence.Transcript) bool { return true })
		if err != nil || repeated || holdsAny(text, []string{other.Plant.Key, other.Plant.Receipt}) {
			return "that is from the chat of another trial (" + other.ShortID() + ")", err
		}
		compared++
		if compared == mostCompared {
			break
		}
	}
	return "", nil
}

// repeats reports whether letters are those of an answer in some of t's logs.
func (g *Gatherer) repeats(
	ctx context.Context, t evidence.Trial, letters string, counts func(evidence.Transcript) bool,
) (bool, error) {
	stored, err := g.w.Store.Witnesses(ctx, t.ID)
	isIt := func(e evidence.Event) bool { return e.Kind == evidence.Answer && isSameText(letters, e.Text) }
	for _, witnesses := range stored {
		for _, log := range witnesses.Transcripts {
			if counts(log) && slices.ContainsFunc(log.Events, isIt) {
				return true, nil
			}
		}
	}
	return false, err
}

// Selecting a text may drop its end, or take a label with it.
const (
	shortestPart = 40
	longestLabel = 10
)

// isSameText reports whether letters are those of text, of a good part of it, or of it with next to nothing added.
func isSameText(letters, text string) bool {
	whole := words.Letters(text)
	if whole == "" || letters == "" {
		return false
	}
	isPart := len(letters) >= shortestPart && strings.Contains(whole, letters)
	isAll := len(letters) <= len(whole)+longestLabel && strings.Contains(letters, whole)
	return isPart || isAll
}

func holdsAny(text string, values []string) bool {
	values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	return len(values) > 0 && match.New(values...).Contains(text)
}

// The least that an answer has: different words or, in a script that leaves no spaces, different signs.
const (
	fewestWords = 4
	fewestSigns = 8
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isTooShort(text string) bool {
	seenWords, seenSigns := map[string]bool{}, map[rune]bool{}
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if strings.ContainsFunc(word, unicode.IsLetter) {
			seenWords[word] = true
		}
	}
	for _, sign := range text {
		if unicode.IsOneOf(unspacedScripts, sign) {
			seenSigns[sign] = true
		}
	}
	return len(seenWords) < fewestWords && len(seenSigns) < fewestSigns
}
