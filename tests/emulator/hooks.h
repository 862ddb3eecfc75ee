#pragma once

// What emulated device code sees of the emulator. It includes nothing, to compile quickly.
struct EmulatorHooks {
  struct Coordinate {
    unsigned x;
  };

  Coordinate thread;
  Coordinate block;
  void (*barrier)();
  unsigned (*shuffle_xor)(unsigned word, int mask);
  float (*decode_half)(unsigned short bits);
  unsigned short (*encode_half)(float value);
};
