# The build of the portable wheel, which only takes the files that scripts/package has assembled in PORTABLE.
cmake_minimum_required(VERSION 3.25)
project(allocsim_wheel NONE)
install(DIRECTORY "${PORTABLE}/" DESTINATION . USE_SOURCE_PERMISSIONS PATTERN scripts EXCLUDE)
