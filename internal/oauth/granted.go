package oauth

// Granted describes the stored login, without asking the server. It is empty if there is none.
func (a Account) Granted() (Grant, error) {
	l, err := a.load()
	return l.Grant, err
}
