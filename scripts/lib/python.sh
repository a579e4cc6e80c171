# shellcheck shell=bash
# Python environments in the cache.

# Makes the environment named $1, and installs the remaining arguments into it unless it has had just those.
# It prints the folder of its programs.
python_tools() {
    local folder=$cache/python-$1
    if [[ $(cat "$folder/installed" 2>/dev/null) != "${*:2}" ]]; then
        say "Installing ${*:2} into $folder"
        python3 -m venv --clear "$folder"
        logged "$folder/pip.log" "$folder/bin/pip" install --no-compile "${@:2}"
        echo "${*:2}" >"$folder/installed"
    fi
    echo "$folder/bin"
}
