package account

// ShareRead is how much of its input a source has read, from 0 to 1.
func (f Figures) ShareRead() float64 { return min(1, float64(f.done)/float64(max(1, f.total))) }
