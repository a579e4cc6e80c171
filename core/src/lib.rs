//! VMAF and its sister metrics on the CPU, CUDA and Vulkan.
