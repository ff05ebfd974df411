package shelf

// MaxPlanted is the most characters of planted text, which keeps a result short enough that no client cuts it.
const MaxPlanted = 4000
