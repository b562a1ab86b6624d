package live

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
)

// A packer compresses whole Applications. They have most of their text in common, such as the names
// of fields, so the first one that has been synced serves as a dictionary for those that follow.
type packer struct {
	dictionary atomic.Pointer[s2.Dict]
	buffers    sync.Pool // of *[]byte
}

// A packed is the text of one Application.
type packed struct {
	data       []byte
	dictionary *s2.Dict // nil if there was none yet
}

func (p *packer) pack(text []byte, synced bool) packed {
	if synced && p.dictionary.Load() == nil {
		p.dictionary.Store(s2.MakeDict(bytes.Clone(text[:min(len(text), s2.MaxDictSize)]), nil))
	}
	encode, dictionary := s2.Encode, p.dictionary.Load()
	if dictionary != nil {
		encode = dictionary.Encode
	}
	buffer, ok := p.buffers.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	defer p.buffers.Put(buffer)
	*buffer = encode((*buffer)[:cap(*buffer)], text)
	return packed{bytes.Clone(*buffer), dictionary}
}

func (p packed) unpack() ([]byte, error) {
	if p.dictionary == nil {
		return s2.Decode(nil, p.data)
	}
	return p.dictionary.Decode(nil, p.data)
}
