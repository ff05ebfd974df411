package ingest

import (
	"bytes"
)

// A frame is an object or a list that a walk is inside, with the fields by which a call is known in any format.
type frame struct {
	// depth is 1 for a record's own object.
	start, depth int
	// key is the field that it stands under, and field the one that is being read. A list's items take its key.
	key, field []byte
	role       fieldRole
	use        fieldUse
	// setting is its own, and inner that of the current field's value.
	setting
	inner setting
	// listsCalls is true for a list whose key says that it holds calls.
	listsCalls bool

	name, kind         []byte
	args, argsKey      []byte
	described, wrapper bool
	// namesTool is true if the name's field says that it is a tool's, and returned if there is a result.
	namesTool, returned bool
	// argsFrom and argsTo bound the passages that came of its arguments.
	argsFrom, argsTo int

	// byModel is true for a message in the model's role, and hasWords once a string has been seen in it.
	byModel, hasWords bool
	// unknown is a field of no known use that holds an object or a list with words in it.
	unknown []byte
}

// A setting is what the fields around a value say of it.
type setting struct {
	// piece is true in a record of a stream, and inResult inside a result but for any arguments there.
	piece, inResult bool
	zone            zone
}

func (f *frame) child(start int, isList bool) frame {
	in := f.inner
	// Only as a list is "input" a history of messages.
	if f.role == argumentsField && !isList && in.zone == knownZone && f.use == holdsBody {
		in.zone = dataZone
	}
	return frame{
		start: start, depth: f.depth + 1, key: f.field, field: f.field, use: f.use, setting: in, inner: in,
		listsCalls: isList && saysCall(f.field),
	}
}

// mayNameTool reports whether the current field is one that no reader knows. A record's kind is its reader's to judge.
func (f *frame) mayNameTool() bool {
	isKind := f.role == kindField && f.zone == knownZone
	return f.inner.zone == strayZone && f.use != holdsCounts && !isKind
}

// holdsProse reports whether the current field is one in which logs keep whole texts.
func (f *frame) holdsProse() bool {
	return f.inner.zone == knownZone && f.role != kindField && !f.piece
}

// noteChild takes the object or the list that has just ended in the current field.
func (f *frame) noteChild(child *frame, isCall bool) {
	f.hasWords = f.hasWords || child.hasWords
	isUnknown := f.zone == knownZone && child.zone == strayZone && f.use != holdsCounts
	if isUnknown && child.hasWords && !isCall {
		f.unknown = f.field
	}
}

// A fieldRole is what a field's name says of its value.
type fieldRole byte

const (
	plainField fieldRole = iota
	// unusualField has a name that could be a planted value.
	unusualField
	nameField
	toolField
	argumentsField
	kindField
	speakerField
	descriptionField
	resultField
)

func roleOf(key []byte) fieldRole {
	var buffer [32]byte
	plain, isPlain := plainNameOf(buffer[:0], key)
	if !isPlain {
		return unusualField
	}
	switch string(plain) {
	case "name", "function", "fn", "action", "op", "operation":
		return nameField
	case "tool", "toolname", "functionname", "mcptoolname":
		return toolField
	case "arguments", "args", "input", "inputs", "parameters", "params", "kwargs", "rawinput", "actioninput",
		"toolinput", "toolargs", "toolarguments", "toolparameters":
		return argumentsField
	case "type", "kind", "partkind", "event":
		return kindField
	case "result", "tooluseresult", "toolresult", "resultdisplay", "resultdetails", "aggregatedoutput", "stdout":
		return resultField
	case "description":
		return descriptionField
	case "role":
		return speakerField
	}
	return plainField
}

// plainNameOf is appendPlainKey for a key in snake or camel case without digits, which no tag, address or figure can
// pass for. It reports whether the key is one.
func plainNameOf(to, key []byte) ([]byte, bool) {
	if len(key) > cap(to) {
		return nil, false
	}
	capitals := 0
	for _, c := range key {
		switch {
		case c >= 'a' && c <= 'z':
			to = append(to, c)
		case c >= 'A' && c <= 'Z':
			to, capitals = append(to, c|' '), capitals+1
		case c != '_':
			return nil, false
		}
	}
	return to, capitals <= 3
}

// note takes the value of the current field, which may be a call in its turn.
func (f *frame) note(value []byte, isCall bool) {
	isString := value[0] == '"'
	f.hasWords = f.hasWords || (isString && len(value) > len(`""`))
	switch {
	case f.role == plainField:
	case isString && (f.role == toolField || (f.role == nameField && f.name == nil)):
		f.name, f.namesTool = unquoted(value), f.role == toolField
	case f.role == argumentsField:
		f.args, f.argsKey, f.wrapper = value, f.field, isCall
	case f.role == kindField && isString:
		f.kind = unquoted(value)
		isResult := bytes.HasSuffix(f.kind, []byte("tool_result")) || bytes.HasSuffix(f.kind, []byte("call_output"))
		f.inResult = f.inResult || isResult
		f.byModel = f.byModel || string(f.kind) == "ai"
	case f.role == speakerField:
		f.byModel = string(value) == `"assistant"` || string(value) == `"model"`
	case f.role == resultField:
		f.returned = true
	case f.role == descriptionField:
		f.described = true
	}
}

// appendPlainKey gives a short key in lower case and without separators.
func appendPlainKey(to, key []byte) []byte {
	for _, c := range key[:min(len(key), cap(to))] {
		if lower := c | ' '; lower >= 'a' && lower <= 'z' {
			to = append(to, lower)
		}
	}
	return to
}

var callNames = []string{
	"toolcall", "tooluse", "functioncall", "toolinvocation", "toolrequest", "toolexecution",
	"toolsused", "toolscalled", "usedtool", "calledtool", "executedtool",
}

// saysCall reports whether a key or a type is the name of a call.
func saysCall(name []byte) bool {
	var buffer [48]byte
	plain := bytes.TrimSuffix(appendPlainKey(buffer[:0], name), []byte("s"))
	for _, ending := range callNames {
		if bytes.HasSuffix(plain, []byte(ending)) {
			return true
		}
	}
	return string(plain) == "call"
}

// hasArguments reports whether what stands under a key such as "input" is a call's arguments,
// and not a tool's schema or a model's messages.
func (f *frame) hasArguments() bool {
	args := unquoted(f.args)
	has := func(key string) bool { return bytes.Contains(args, []byte(`"`+key+`"`)) }
	switch string(f.argsKey) {
	case "":
		return false
	case "parameters":
		isDefinition := f.described && (has("type") || isEmptyJSON(args))
		return !has("properties") && !isDefinition
	case "input", "inputs", "kwargs":
		isMessage := (has("content") || has("parts")) && (has("role") || has("lc"))
		return !has("messages") && !isMessage
	}
	// A prompt's definition lists its arguments.
	isListing := bytes.HasPrefix(args, []byte("[")) && (f.described || has("name"))
	return !isListing
}

func isEmptyJSON(value []byte) bool {
	return len(bytes.Trim(value, "{}[]\" \t\r\n")) == 0 || string(value) == "null"
}
