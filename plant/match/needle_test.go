package match

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAShortValueIsFoundInACrowdAsItIsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		short := rapid.StringMatching(`[12a]{1,7}`)
		values := rapid.SliceOfN(short, fewShort+1, 2*fewShort).Draw(t, "values")
		text := rapid.StringMatching(`([12aA]{1,4}[ ,-]){0,20}[12a]{0,3}`).Draw(t, "text")
		inCrowd := New(values...).Find(text)
		for i, value := range values {
			got := slices.DeleteFunc(slices.Clone(inCrowd), func(h Hit) bool { return h.Index != i })
			for j := range got {
				got[j].Index = 0
			}
			want := New(value).Find(text)
			if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gives %v in a crowd, and %v alone", value, got, want)
			}
		}
	})
}
