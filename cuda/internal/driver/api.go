package driver

// function is one of the driver's.
type function struct {
	index int
	name  string
	// widths has the bytes of each parameter, as digits. A test holds them against cuda.h.
	widths string
}

var functions []*function

// declare takes CUDA 12.0's exact name: the older ones still resolve, with other signatures.
func declare(name, widths string) *function {
	functions = append(functions, &function{len(functions), name, widths})
	return functions[len(functions)-1]
}

var (
	driverGetVersion = declare("cuDriverGetVersion", "8")
	initialize       = declare("cuInit", "4")
	getErrorName     = declare("cuGetErrorName", "48")
	getErrorString   = declare("cuGetErrorString", "48")

	deviceGetCount     = declare("cuDeviceGetCount", "8")
	deviceGet          = declare("cuDeviceGet", "84")
	deviceGetName      = declare("cuDeviceGetName", "844")
	deviceGetAttribute = declare("cuDeviceGetAttribute", "844")
	deviceTotalMem     = declare("cuDeviceTotalMem_v2", "84")
	primaryCtxRetain   = declare("cuDevicePrimaryCtxRetain", "84")
	ctxPushCurrent     = declare("cuCtxPushCurrent_v2", "8")
	ctxPopCurrent      = declare("cuCtxPopCurrent_v2", "8")

	memGetInfo          = declare("cuMemGetInfo_v2", "88")
	memAlloc            = declare("cuMemAlloc_v2", "88")
	memFree             = declare("cuMemFree_v2", "8")
	memHostAlloc        = declare("cuMemHostAlloc", "884")
	memFreeHost         = declare("cuMemFreeHost", "8")
	pointerGetAttribute = declare("cuPointerGetAttribute", "848")
	memcpyHtoDAsync     = declare("cuMemcpyHtoDAsync_v2", "8888")
	memcpyDtoHAsync     = declare("cuMemcpyDtoHAsync_v2", "8888")

	streamCreate      = declare("cuStreamCreate", "84")
	streamDestroy     = declare("cuStreamDestroy_v2", "8")
	streamSynchronize = declare("cuStreamSynchronize", "8")
	streamWaitEvent   = declare("cuStreamWaitEvent", "884")
	eventCreate       = declare("cuEventCreate", "84")
	eventDestroy      = declare("cuEventDestroy_v2", "8")
	eventRecord       = declare("cuEventRecord", "88")
	eventQuery        = declare("cuEventQuery", "8")
	eventSynchronize  = declare("cuEventSynchronize", "8")
	eventElapsedTime  = declare("cuEventElapsedTime", "888")

	moduleLoadDataEx  = declare("cuModuleLoadDataEx", "88488")
	moduleGetFunction = declare("cuModuleGetFunction", "888")
	funcSetAttribute  = declare("cuFuncSetAttribute", "844")
	launchKernel      = declare("cuLaunchKernel", "84444444888")

	graphCreate        = declare("cuGraphCreate", "84")
	graphAddKernelNode = declare("cuGraphAddKernelNode_v2", "88888")
	graphInstantiate   = declare("cuGraphInstantiateWithFlags", "888")
	graphDestroy       = declare("cuGraphDestroy", "8")
	graphLaunch        = declare("cuGraphLaunch", "88")
	graphExecDestroy   = declare("cuGraphExecDestroy", "8")
)

// The constants of cuda.h, which a test finds there by the names in these comments.
const (
	errOutOfMemory        = 2   // CUDA_ERROR_OUT_OF_MEMORY
	errNotInitialized     = 3   // CUDA_ERROR_NOT_INITIALIZED
	errStubLibrary        = 34  // CUDA_ERROR_STUB_LIBRARY
	errNoDevice           = 100 // CUDA_ERROR_NO_DEVICE
	errNotReady           = 600 // CUDA_ERROR_NOT_READY
	errIllegalAddress     = 700 // CUDA_ERROR_ILLEGAL_ADDRESS
	errLaunchTimeout      = 702 // CUDA_ERROR_LAUNCH_TIMEOUT
	errAssert             = 710 // CUDA_ERROR_ASSERT
	errHardwareStackError = 714 // CUDA_ERROR_HARDWARE_STACK_ERROR
	errLaunchFailed       = 719 // CUDA_ERROR_LAUNCH_FAILED

	attributeMultiprocessors = 16 // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	attributeMajor           = 75 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	attributeMinor           = 76 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	attributeSharedMemory    = 97 // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

	pointerMemoryType = 2  // CU_POINTER_ATTRIBUTE_MEMORY_TYPE
	pointerOrdinal    = 9  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
	pointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE
	memoryOfDevice    = 2  // CU_MEMORYTYPE_DEVICE

	hostPortable      = 1 // CU_MEMHOSTALLOC_PORTABLE
	hostMapped        = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	streamNonBlocking = 1 // CU_STREAM_NON_BLOCKING
	eventUntimed      = 2 // CU_EVENT_DISABLE_TIMING

	jitErrorLog           = 5 // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogSize       = 6 // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	functionDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
)
