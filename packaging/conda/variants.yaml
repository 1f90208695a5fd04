# The oldest systems that the package runs on. glibc 2.17 is that of CentOS 7.
c_stdlib:
  - if: linux
    then: sysroot
    else: macosx_deployment_target
c_stdlib_version:
  - if: linux
    then: "2.17"
    else: "11.0"
