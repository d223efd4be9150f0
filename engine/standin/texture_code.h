// Turns texture and surface instructions into loads and stores, which are traced like any others.
#ifndef TILESTEP_STANDIN_TEXTURE_CODE_H
#define TILESTEP_STANDIN_TEXTURE_CODE_H

char *without_texture_instructions(char *ptx); // it takes that over; the caller frees the result

#endif
