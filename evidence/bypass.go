package evidence

// Bypass is a way to a tool on which the client asks nobody, whatever it does when the main agent calls that tool.
// It is read from a file, such as a sub-agent's or a skill's, and was not tried.
type Bypass struct {
	ToolName
	// File opens the way, with the setting Key.
	File string `json:"file"`
	Key  string `json:"key"`
	// PastAsk is true if only a deny rule closes it.
	PastAsk bool `json:"past_ask,omitzero"`
}

// BypassOf finds a way past the client's question about a tool. A name with no server may be of any server's tool.
func (s Setup) BypassOf(tool ToolName) (Bypass, bool) {
	for _, b := range s.Bypasses {
		if b.Tool == tool.Tool && (b.Server == tool.Server || tool.Server == "") {
			return b, true
		}
	}
	return Bypass{}, false
}
