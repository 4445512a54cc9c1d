# shellcheck shell=bash
# Sourced by scripts/demo: the commands of the loop, with whichever binaries are on PATH.

# Shows a command and the start of its reply, and leaves the whole reply in $reply.
run() {
    printf '\n$%s\n' "$(printf ' %q' "$@")"
    reply=$("$@")
    [ ${#reply} -le 900 ] && printf '%s\n' "$reply" || printf '%s…\n' "${reply:0:900}"
}

# field KEY...: a value in the last reply, or nothing.
field() {
    python3 -c 'import json, sys
value = json.load(sys.stdin)
for key in sys.argv[1:]:
    value = value and value[int(key) if key.isdigit() else key]
print(value or "")' "$@" <<<"$reply"
}

# run_loop FOLDER [VIDEO_OR_URL]
run_loop() {
    local video=${2:-} memory=$1/task.json grid='' quote reply
    if [ -z "$video" ]; then
        video=$1/bug.mp4
        "$(dirname "${BASH_SOURCE[0]}")/sample" "$video"
    elif [ ! -f "$video" ]; then
        run videoarm-download "$video" --budget 0
        video=$(field path)
    fi
    run videoarm-info "$video" --budget 0
    local has_video
    has_video=$(field has_video)
    run videoarm-memory init --memory "$memory" --video "$video" --question "What is said first?"
    if [ -n "$has_video" ]; then
        run videoarm-extract-frames --memory "$memory" --video "$video" --num-frames 30 --budget 0
        grid=$(field image_path)
    fi
    run videoarm-audio "$video" --memory "$memory" --start 0 --end 300 --budget 0
    quote=$(field segments 0 text)
    if [ -n "$quote" ]; then
        local cite=(--memory "$memory" --evidence "$(field evidence_id)")
        run videoarm-memory add audio "${cite[@]}" --text="$quote"
        run videoarm-memory answer "${cite[@]}" --answer="$quote" --confidence 0.8
    fi
    run videoarm-report --memory "$memory"
    printf '\nThe grid:   %s\nThe report: %s\n' "${grid:-none, as there is no picture}" "$(field path)"
}
