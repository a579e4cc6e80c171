# shellcheck shell=bash
# A pair of clips with a known score, for the scripts that test a build.

expected=75.736840 # libvmaf's

# Writes ref.y4m and dis.y4m, and the second as dis.mkv without loss, to the current folder, with the staged ffmpeg.
# It also puts a C program there that scores them.
make_pair() {
    "$stage/bin/ffmpeg" -nostdin -v error -f lavfi -i testsrc2=s=320x240:r=30 -frames:v 5 -pix_fmt yuv420p ref.y4m
    # Without assembly, which rounds the blur differently from one processor to another.
    "$stage/bin/ffmpeg" -nostdin -v error -cpuflags 0 -i ref.y4m -vf gblur=sigma=1 dis.y4m
    "$stage/bin/ffmpeg" -nostdin -v error -i dis.y4m -c:v ffv1 dis.mkv
    cp "$root"/tests/drop_in/c/{score.c,check.h} .
}

# Runs the command that follows the name $1, which must write the right score to out.json, and use the back end that
# VMAF_BACKEND names.
scores() {
    rm -f out.json
    logged run.log "${@:2}"
    [[ $(jq ".pooled_metrics.vmaf.mean == $expected" out.json) == true ]] || die "$1 does not score $expected"
    [[ -z ${VMAF_BACKEND:-} || $(jq --raw-output .backend_used out.json) == "$VMAF_BACKEND" ]] || die "$1 did not use $VMAF_BACKEND"
    say "$1 scores $expected"
}

# As scores, for a command that starts ffmpeg or vmaf and lacks their arguments.
ffmpeg_scores() { scores "$@" -nostdin -i dis.y4m -i ref.y4m -lavfi libvmaf=log_fmt=json:log_path=out.json -f null -; }
vmaf_scores() { scores "$@" ref.y4m dis.mkv -o out.json ${VMAF_BACKEND:+--backend "$VMAF_BACKEND"}; }

# The remaining arguments put the installation $1 on the paths.
each_part_scores() {
    local name=$1
    shift
    vmaf_scores "$name: vmaf" "$@" vmaf
    ffmpeg_scores "$name: ffmpeg" "$@" ffmpeg
    scores "$name: the element" "$@" gst-launch-1.0 filesrc location=ref.y4m ! y4mdec ! \
        vmaf name=v results-format=json results-filename=out.json ! fakesink filesrc location=dis.y4m ! y4mdec ! v.dist_sink
    # shellcheck disable=SC2016 # the inner shell expands this
    "$@" sh -c 'cc score.c $(pkg-config --cflags --libs libvmaf) -ldl'
    scores "$name: the library" "$@" ./a.out log=out.json
}
