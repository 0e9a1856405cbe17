package fakeoracle

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/godror/godror"
)

// newError makes one of godror's own errors, so that the connector's handling of the real type is what gets tested.
func newError(code int, format string, args ...any) *godror.OraErr {
	err := &godror.OraErr{}
	setField(err, "code", code)
	setField(err, "message", fmt.Sprintf(format, args...))
	return err
}

// setField reaches a private field, since the type has no constructor.
func setField[T any](err *godror.OraErr, name string, value T) {
	field := reflect.ValueOf(err).Elem().FieldByName(name)
	reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem().Set(reflect.ValueOf(value))
}

// raise unwinds to the nearest attempt, as an error unwinds a statement.
func raise(code int, format string, args ...any) { panic(newError(code, format, args...)) }

func attempt(do func()) (err *godror.OraErr) {
	defer func() {
		if cause := recover(); cause != nil {
			var raised bool
			err, raised = cause.(*godror.OraErr)
			if !raised {
				panic(cause)
			}
		}
	}()
	do()
	return nil
}
