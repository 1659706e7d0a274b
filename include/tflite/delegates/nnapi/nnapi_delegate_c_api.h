#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
