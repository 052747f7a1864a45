find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
eddyline_layer(render USES eddyline_io PNG::PNG ZLIB::ZLIB)

# The font is compiled in, so that pictures look the same on every machine.
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
find_file(EDDYLINE_FONT DejaVuSans.ttf DOC "DejaVu Sans, the font of the pictures" REQUIRED NO_CMAKE_FIND_ROOT_PATH
  PATHS ${CMAKE_PREFIX_PATH} ENV CONDA_PREFIX /usr/share /usr/local/share
  PATH_SUFFIXES fonts fonts/truetype/dejavu fonts/truetype fonts/dejavu fonts/dejavu-sans-fonts fonts/TTF)
set_source_files_properties(font.cpp PROPERTIES OBJECT_DEPENDS ${EDDYLINE_FONT}
  COMPILE_OPTIONS "-isystem;${STB_INCLUDE_DIR}" COMPILE_DEFINITIONS "EDDYLINE_FONT=\"${EDDYLINE_FONT}\"")
