// How a program is launched. This is host code, which the library compiles and exported source
// carries as it is, so it is C++17 and needs no headers. kOperands is defined before it.

using Count = long long;

struct Extents {
  Count batch;  // images or sequences
  Count count;  // the rows of all sequences, or boxes; else 0
};

// One kernel. Its grid is given per unit, so that it fits any batch. A unit is a box if there are
// boxes, and else an image or a sequence; there is one more for every `rows_per_unit` rows.
struct Step {
  const void* kernel;
  Count items_per_unit, items_per_group, blocks_per_group, rows_per_unit;
};

constexpr int kMostSteps = 2;

// One compiled form of a program.
struct Form {
  bool per_box;
  Count block, shared_bytes, workspace_per_unit, max_grid;
  // Past these it would miscount. The last is for the blocks of a step.
  Count most_batch, most_count, most_blocks;
  int step_count;
  Step steps[kMostSteps];
};

inline Count units_of(const Form& form, const Step& step, Extents extents) {
  const Count units = form.per_box ? extents.count : extents.batch;
  return units + (step.rows_per_unit > 0 ? extents.count / step.rows_per_unit : 0);
}

inline Count blocks_of(const Form& form, const Step& step, Extents extents) {
  const Count items = units_of(form, step, extents) * step.items_per_unit;
  return (items + step.items_per_group - 1) / step.items_per_group * step.blocks_per_group;
}

// Enough for either form.
inline Count workspace_of(const Form& tuned, const Form& general, Extents extents) {
  const Count first = units_of(tuned, tuned.steps[0], extents) * tuned.workspace_per_unit;
  const Count second = units_of(general, general.steps[0], extents) * general.workspace_per_unit;
  return first > second ? first : second;
}

// The operands by role, and then the workspace.
struct Pointers {
  const void* at[kOperands + 1];
};

// A tuned form needs its buffers to be aligned to this. The general form takes the other calls.
constexpr Count kWidestAccess = 16;

inline bool tuned_form_takes(const Form& tuned, const Pointers& pointers, Extents extents) {
  bool takes = extents.batch <= tuned.most_batch && extents.count <= tuned.most_count;
  for (const void* pointer : pointers.at)
    takes = takes && reinterpret_cast<Count>(pointer) % kWidestAccess == 0;
  for (int i = 0; i < tuned.step_count; ++i)
    takes = takes && blocks_of(tuned, tuned.steps[i], extents) <= tuned.most_blocks;
  return takes;
}

// Calls `enqueue(kernel, blocks, threads, shared_bytes, arguments)` for each launch, and stops at
// the first status that is not 0. A grid that is too long for the device goes in pieces.
template <class Enqueue>
int launch(const Form& form, Pointers pointers, Extents extents, const Enqueue& enqueue) {
  Count first_block = 0;
  void* arguments[kOperands + 4];
  for (int i = 0; i <= kOperands; ++i) arguments[i] = &pointers.at[i];
  arguments[kOperands + 1] = &extents.batch;
  arguments[kOperands + 2] = &extents.count;
  arguments[kOperands + 3] = &first_block;
  for (int i = 0; i < form.step_count; ++i) {
    const Count blocks = blocks_of(form, form.steps[i], extents);
    for (first_block = 0; first_block < blocks; first_block += form.max_grid) {
      const Count grid =
          blocks - first_block < form.max_grid ? blocks - first_block : form.max_grid;
      const int status = enqueue(form.steps[i].kernel, static_cast<unsigned>(grid),
                                 static_cast<unsigned>(form.block),
                                 static_cast<unsigned>(form.shared_bytes), arguments);
      if (status != 0) return status;
    }
  }
  return 0;
}
