// The data of public tensors, and the traffic between them and the engine's.
//
// Inputs, outputs and variables each have a buffer of their own, outside any memory plan. So an
// input survives both Invoke and the resizing of another, and a caller's buffer can take its
// place. A kTfLiteDynamic tensor holds a malloc block instead, which its user may replace.

#ifndef FL_GRAPH_STORAGE_H
#define FL_GRAPH_STORAGE_H

#include "graph/graph.h"
#include "values/strings.h"

// Plug-ins built on XNNPACK may read this far past a tensor.
enum { FL_SPARE_BYTES = 16 };

static inline bool fl_public_owns_block(const TfLiteTensor *tensor) {
    return tensor->allocation_type == kTfLiteDynamic ||
           tensor->allocation_type == kTfLitePersistentRo;
}

// Sets the dimensions and the size. Data that no longer fits them is withdrawn.
fl_status fl_public_set_shape(fl_graph *graph, int index, const fl_shape *shape);
fl_status fl_public_get_shape(const fl_graph *graph, int index, fl_shape *shape);
bool fl_public_has_shape(const fl_graph *graph, int index, const fl_shape *shape);

// Gives the tensor memory for its present size, unless it has that. New memory is zeroed.
fl_status fl_public_allocate(fl_graph *graph, int index);

// Makes the tensor use the caller's buffer from now on.
fl_status fl_public_adopt(fl_graph *graph, int index, void *data, size_t bytes);

// Undoes that. The tensor has no data until it is allocated again.
void fl_public_give_back(fl_graph *graph, int index);

// Points `tensor` at the public shape and data, after checking whatever a client may have done.
fl_status fl_public_borrow(const fl_graph *graph, int index, fl_tensor *tensor);

// Copies the shape and data of `tensor` to the public one. Of a variant, only the bytes that a
// foreign kernel gave are shown.
fl_status fl_public_assign(fl_graph *graph, int index, const fl_tensor *tensor);

// Whether it is a well-formed string tensor with this among its elements.
bool fl_public_holds_string(const TfLiteTensor *tensor, fl_string text);

// Fills a variable with zeros.
void fl_public_reset(fl_graph *graph, int index);

// Resizes the block of a kTfLiteDynamic tensor, keeping its contents. False if memory runs out.
bool fl_public_realloc(TfLiteTensor *tensor, size_t bytes);

// Frees the malloc blocks of a tensor, and leaves NULL in their place.
void fl_public_free(TfLiteTensor *tensor);

#endif
