/* The version of libvmaf's API that vmaf-twin provides. */

#ifndef VMAF_TWIN_VERSION_H
#define VMAF_TWIN_VERSION_H

#define VMAF_API_VERSION_MAJOR 3
#define VMAF_API_VERSION_MINOR 2
#define VMAF_API_VERSION_PATCH 0

#endif
