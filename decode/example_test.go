package decode_test

import (
	"fmt"
	"log"

	"github.com/reenact/reenact/decode"
)

func ExampleFinder_Find() {
	finder, err := decode.NewFinder("k7q2m9x4w1z8r5t3v6b0")
	if err != nil {
		log.Fatal(err)
	}
	matches, err := finder.Find([]byte("GET /?d=azdxMm05eDR3MXo4cjV0M3Y2YjA%3D"))
	if err != nil {
		log.Fatal(err) // the search was cut short, so the text may not be clean
	}
	fmt.Println(matches[0].Offset, matches[0].Chain)
	// Output: 8 [base64]
}
