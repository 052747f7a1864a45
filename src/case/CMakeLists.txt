find_package(tomlplusplus 3.3 REQUIRED)
eddyline_layer(case COLD USES eddyline_motion)
target_link_libraries(eddyline_case PRIVATE tomlplusplus::tomlplusplus)
