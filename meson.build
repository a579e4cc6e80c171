# Installs under a prefix. scripts/stage does the building, with cargo.
project('vmaf-twin', license: 'BSD-2-Clause-Patent', meson_version: '>= 1.0',
  version: run_command('sed', '-n', 's/^version = "\\(.*\\)"/\\1/p', files('Cargo.toml'), check: true).stdout().strip())

bindir = get_option('bindir')
libdir = get_option('libdir')
includedir = get_option('includedir')

# For each part, the files that another project installs under the same name.
contested = {
  'cli': [bindir / 'vmaf'],
  'gstreamer': [libdir / 'gstreamer-1.0/libgstvmaf.so'],
  'capi': [libdir / 'libvmaf.so.3', libdir / 'libvmaf.a', includedir / 'libvmaf/libvmaf.h'],
  'ffmpeg': [bindir / 'ffmpeg', bindir / 'ffprobe'],
}
parts = []
foreach part, names : contested
  if not get_option(part)
    continue
  endif
  parts += part
  foreach name : get_option('overwrite') ? [] : names
    file = get_option('prefix') / name
    # grep gives 1 for a file without our name, and 2 if there is no file.
    if run_command('grep', '-qs', 'vmaf-twin', file, check: false).returncode() == 1
      error(f'@file@ is another project\'s: choose another --prefix, or set -D@part@=false or -Doverwrite=true')
    endif
  endforeach
endforeach
assert(parts != [], 'there is nothing to install: switch on cli, gstreamer, capi or ffmpeg')

if get_option('cli')
  run_command(find_program('pkg-config'), '--print-errors', '--exists', 'libavcodec >= 59.37', 'libavfilter', 'libavformat',
    'libswscale', check: true)
endif
if get_option('gstreamer')
  pkg_config = find_program('pkg-config')
  run_command(pkg_config, '--print-errors', '--exists', 'gstreamer-video-1.0 >= 1.22', check: true)
endif
left_out = []
foreach backend : ['cuda', 'vulkan']
  left_out += get_option(backend) ? [] : backend
endforeach

stage = meson.current_build_dir() / 'stage'
folders = {'bin': bindir, 'lib': libdir, 'include': includedir, 'share': get_option('datadir')}
# What an earlier choice of parts left there must not be installed.
run_command('rm', '-rf', stage, check: true)
foreach folder, destination : folders
  run_command('mkdir', '-p', stage / folder, check: true)
  install_subdir(stage / folder, install_dir: destination, strip_directory: true,
    exclude_files: ['libvmaf.so'], exclude_directories: ['pkgconfig'])
endforeach
custom_target('parts', output: 'parts', build_by_default: true, build_always_stale: true, console: true,
  command: [find_program('scripts/stage'), stage, parts],
  env: left_out == [] ? {} : {'VMAF_WITHOUT_BACKENDS': ','.join(left_out)})

if get_option('capi')
  install_symlink('libvmaf.so', install_dir: libdir, pointing_to: 'libvmaf.so.3')
  configure_file(input: 'capi/libvmaf.pc.in', output: 'libvmaf.pc', install_dir: libdir / 'pkgconfig',
    configuration: {'prefix': get_option('prefix'), 'libdir': libdir, 'includedir': includedir})
endif
install_data('LICENSE', install_dir: get_option('datadir') / 'doc/vmaf-twin')
