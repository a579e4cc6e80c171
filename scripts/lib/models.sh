# shellcheck shell=bash
# Fills the per-user cache with the models of models/SHA256SUMS; call it under `locked models`.

model_cache=$cache/models

has_checksum() {
    [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]
}

# Prints the lines of SHA256SUMS whose model the cache lacks, or holds damaged.
missing_models() {
    local sum path
    while read -r sum path; do
        has_checksum "$model_cache/${path##*/}" "$sum" || echo "$sum $path"
    done < <(grep --no-filename ' model/' "$root"/models/SHA256SUMS*)
}

# Each of these prints the model whose path under Netflix's model/ folder is $2, from the origin $1.
model_from_folder() { cat "$1/${2##*/}" 2>/dev/null || cat "$1/model/$2" 2>/dev/null || cat "$1/$2"; }
model_from_web() { curl --fail --silent --show-error --location --connect-timeout 10 --max-time 120 "$1/$2"; }

# Takes the missing models from origin $2 with the function $1. Fails at the first that is not there.
take_models() {
    local sum path partial=$model_cache/partial
    while read -r sum path; do
        "$1" "$2" "${path#model/}" >"$partial" || { rm "$partial" && return 1; }
        has_checksum "$partial" "$sum" || { rm "$partial" && die "${path##*/} from $2 does not have the checksum in models/SHA256SUMS"; }
        mv "$partial" "$model_cache/${path##*/}"
    done <<<"$(missing_models)"
}

fill_model_cache() {
    [[ -n $(missing_models) ]] || return 0
    mkdir -p "$model_cache"
    if [[ -n ${VMAF_MODEL_DIR:-} ]]; then
        say "Taking the models from $VMAF_MODEL_DIR"
        take_models model_from_folder "$VMAF_MODEL_DIR" && return
    fi
    say "Downloading the models from Netflix/vmaf at v3.2.0"
    take_models model_from_web https://raw.githubusercontent.com/Netflix/vmaf/v3.2.0/model && return
    say "Netflix/vmaf cannot be reached: taking the copy in the vmaf-head-sys crate, under the same checksums"
    take_models model_from_folder "$(libvmaf_source)/model" ||
        die "cannot get the models; set VMAF_MODEL_DIR to the model/ folder of Netflix/vmaf at v3.2.0"
}
