package engine

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConversionThatItsWatcherStopsChangesNothing(t *testing.T) {
	source := convertDef(t, &layered(1).Def, false)
	for when, goesOn := range map[string]int{"before the file is made": 0, "at the first write": 1} {
		t.Run(when, func(t *testing.T) {
			folder := t.TempDir()
			destination := filepath.Join(folder, "model.plait")
			require.NoError(t, os.WriteFile(destination, []byte("old"), 0o600))
			_, err := Convert(source, destination, false, Options{Writing: func(int) error {
				if goesOn--; goesOn < 0 {
					return context.Canceled
				}
				return nil
			}})
			require.ErrorIs(t, err, Cancelled)
			kept, _ := os.ReadFile(destination)
			files, _ := os.ReadDir(folder)
			assert.Equal(t, "old", string(kept))
			assert.Len(t, files, 1)
		})
	}
}
