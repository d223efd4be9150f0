target_sources(engine PRIVATE gpu/absent.c)
