# shellcheck shell=bash
# A pair of clips with a known score, for the scripts that test a build.

expected=75.736840 # libvmaf's

# Writes ref.y4m and dis.y4m, and the second as dis.mkv without loss, to the current folder, with the staged ffmpeg.
make_pair() {
    "$stage/bin/ffmpeg" -nostdin -v error -f lavfi -i testsrc2=s=320x240:r=30 -frames:v 5 -pix_fmt yuv420p ref.y4m
    # Without assembly, which rounds the blur differently from one processor to another.
    "$stage/bin/ffmpeg" -nostdin -v error -cpuflags 0 -i ref.y4m -vf gblur=sigma=1 dis.y4m
    "$stage/bin/ffmpeg" -nostdin -v error -i dis.y4m -c:v ffv1 dis.mkv
}

# Runs the command that follows the name $1, which must write the right score to out.json.
scores() {
    rm -f out.json
    logged run.log "${@:2}"
    [[ $(jq ".pooled_metrics.vmaf.mean == $expected" out.json) == true ]] || die "$1 does not score $expected"
    say "$1 scores $expected"
}

# As scores, for a command that starts ffmpeg or vmaf and lacks their arguments.
ffmpeg_scores() { scores "$@" -nostdin -i dis.y4m -i ref.y4m -lavfi libvmaf=log_fmt=json:log_path=out.json -f null -; }
vmaf_scores() { scores "$@" ref.y4m dis.mkv -o out.json; }
