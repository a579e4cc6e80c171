# shellcheck shell=bash
# Gets files from newer suites of the distribution than the one installed. It uses the machine's own
# mirror, proxy and keyring, but lists of its own: the system's apt state does not change.

apt_state=$cache/apt

private_apt() {
    "$1" -o Dir::Etc::SourceList="$apt_state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$apt_state/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$apt_state/cache" \
        -o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Default-Release= "${@:2}"
}

# Prints the address of the configured mirror whose label is $1. Suites with a dash (security,
# updates) may be on a server that has no others.
configured_mirror() {
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format '$(RELEASE) $(REPO_URI)' "Label: $1" | awk '$1 !~ /-/ && !seen++ { print $2 }'
}

# Fetches and verifies the lists, once in a run.
open_archive() {
    [[ -z ${archive_is_open:-} ]] || return 0
    local label components binary_suite source_suites mirror suite
    if grep -qi '^ID.*ubuntu' /etc/os-release; then
        label=Ubuntu components='main universe multiverse' binary_suite=devel source_suites=(devel)
    else
        label=Debian components=main binary_suite=trixie source_suites=(sid trixie)
    fi
    [[ -n $(configured_mirror $label) ]] || as_root apt-get update -qq
    mirror=$(configured_mirror $label)
    [[ -n $mirror ]] || die "apt is set up with no $label mirror, which FFmpeg's source and its CUDA and Vulkan headers come from"

    local signed="[signed-by=/usr/share/keyrings/${label,,}-archive-keyring.gpg]"
    mkdir -p "$apt_state"/{lists,cache/archives}/partial
    {
        echo "deb $signed $mirror $binary_suite $components"
        for suite in "${source_suites[@]}"; do
            echo "deb-src $signed $mirror $suite $components"
        done
    } >"$apt_state/sources.list"
    say "Reading the package lists of $label ${source_suites[*]}"
    logged "$apt_state/update.log" private_apt apt-get update --error-on=any
    archive_is_open=1
}

# Prints the newest version of source package $1 whose upstream part matches the regular expression $2.
newest_source_version() {
    private_apt apt-cache showsrc --only-source "$1" | sed -En "s/^Version: (([0-9]+:)?($2)[-.+].*)/\1/p" | sort -V | tail -n 1
}

# Downloads the upstream tarball of source package $1 (name=version) into the current folder.
download_upstream_tarball() {
    logged "$apt_state/download.log" private_apt apt-get source --only-source --download-only --tar-only "$1"
}

# Unpacks binary packages into the current folder, without installing them.
unpack_packages() {
    local deb
    logged "$apt_state/download.log" private_apt apt-get download "$@"
    for deb in ./*.deb; do
        dpkg-deb --extract "$deb" .
        rm "$deb"
    done
}
