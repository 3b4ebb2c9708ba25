// dialect: modern
// needs: program_scope_globals

global uint* global kept_pointer;

// Keeps a pointer, or reads or writes a word through the one that was kept.
__attribute__((vec_type_hint(uint4))) kernel void use_kept_pointer(global uint* words, uint action) {
  if (get_global_id(0) != 0) return;
  if (action == 0) kept_pointer = words;
  if (action == 1) *words = *kept_pointer;
  if (action == 2) *kept_pointer = *words;
}
