find_package(ZLIB REQUIRED)
eddyline_layer(geometry USES eddyline_flow ZLIB::ZLIB)
if(EDDYLINE_TIFF)
  find_package(TIFF 4.5 REQUIRED)
  target_link_libraries(eddyline_geometry PUBLIC TIFF::TIFF)
  # Alone, so that the others go on sharing the precompiled header.
  set_source_files_properties(formats/tiff.cpp PROPERTIES COMPILE_DEFINITIONS EDDYLINE_HAS_TIFF
    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()
