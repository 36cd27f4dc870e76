#!/bin/sh
# `go test` and Cargo start each program through this. It starts a debug adapter in the program's
# place, and leaves the command for Afterpass to hand to that adapter.
own=$(mktemp -d "$AFTERPASS_DEBUG/processXXXXXX") || exit
printf '%s\0' "$PWD" "$@" >"$own/command"
case $AFTERPASS_ADAPTER in
*/dlv)
    mkdir "$own/ready"
    "$AFTERPASS_ADAPTER" dap --check-go-version=false --listen "unix:$own/socket"
    ;;
*)
    mkfifo "$own/requests" "$own/answers" && mkdir "$own/ready"
    "$AFTERPASS_ADAPTER" <"$own/requests" >"$own/answers"
    ;;
esac
mkdir "$own/over"
cat "$own/output" 2>/dev/null
exit "$(cat "$own/status" 2>/dev/null || echo 1)"
