eddyline_layer(motion USES eddyline_geometry)
