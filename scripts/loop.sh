# shellcheck shell=bash
# Sourced by scripts/demo: a look, the steps and a checked answer, with whichever binaries are on PATH.

# Shows a command and its reply, and leaves the reply in $reply.
run() {
    local word shown=
    for word in "$@"; do
        if [[ $word =~ [^A-Za-z0-9_./:,=-] ]]; then word="'${word//\'/\'\\\'\'}'"; fi
        shown+=" $word"
    done
    printf '\n$%s\n' "$shown"
    reply=$("$@")
    printf '%s\n' "$reply"
}

# An answer about any video, which quotes the first words of the JSON look on stdin.
first_words() {
    python3 -c 'import json, sys
look = json.load(sys.stdin)
texts = [one["text"].split(" | ")[0] for one in look["segments"] + look["views"] if one.get("text")]
words = " ".join(texts[0].replace("\"", " ").split()[:8]) if texts else ""
print(f"It has the words \"{words}\"" if words else "It has no words")'
}

# run_loop FOLDER [VIDEO_OR_URL]
run_loop() (
    recording=${2:-bug.mp4} question='What happens?'
    if [ -z "${2:-}" ]; then
        question='What goes wrong?'
        "$(dirname "${BASH_SOURCE[0]}")/sample" "$1/$recording"
    fi
    cd "$1" || exit
    run videoarm look "$recording" --question "$question" --memory task.json --budget 0
    # The demo stands in for the agent, which would open these images first.
    viewed=$(sed -n 's/^-- next_action: .* --viewed //p' <<<"$reply")
    if [[ $reply == screen,* ]]; then run videoarm steps "$recording" --end 5:00 --budget 0; fi

    answer=(videoarm memory answer --memory task.json --confidence 0.9 --evidence ev-1)
    if [ -z "${2:-}" ]; then
        run "${answer[@]}" --viewed "$viewed" --answer 'It shows "Error 500: disk quota reached"'
        run "${answer[@]}" --answer 'It shows "Error 507: disk quota reached" at 0:06'
    else
        run "${answer[@]}" ${viewed:+--viewed "$viewed"} \
            --answer "$(videoarm-look "$recording" --question "$question" --memory words.json --budget 0 | first_words)"
    fi
    run videoarm report --memory task.json --output "$PWD/ticket.md"
    run videoarm report --memory task.json --output "$PWD/report.html"
)
