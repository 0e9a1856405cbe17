// Package e2e tests the built program from outside: a real window on its own X server, worked with xdotool.
package e2e
