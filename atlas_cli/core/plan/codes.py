"""The diagnostics of `atlas plan` (A02xx)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

NO_FIT = ErrorCode("A0201", Kind.NO_FIT, "No rung of the ladder fits the card")
UNCLASSIFIED = ErrorCode("A0202", Kind.UNCLASSIFIED, "The model has matrices of unknown role")
NOT_GGUF = ErrorCode("A0203", Kind.INPUT_REJECTED, "The file is not a GGUF model of version 2 or 3")
CORRUPT_DIRECTORY = ErrorCode("A0204", Kind.INPUT_REJECTED, "A GGUF directory is damaged or cut short")
BAD_SPLIT = ErrorCode("A0205", Kind.INPUT_REJECTED, "The parts of a split model do not belong together")
BAD_METADATA = ErrorCode("A0206", Kind.INPUT_REJECTED, "Metadata that the plan needs has a wrong value")
FETCH_FAILED = ErrorCode("A0207", Kind.INPUT_REJECTED, "A remote model's directory cannot be fetched")
UNSIZED_TENSOR = ErrorCode("A0208", Kind.INPUT_REJECTED, "A tensor of unknown type cannot be measured")
MISSING_METADATA = ErrorCode("A0209", Kind.INPUT_REJECTED, "Metadata that the plan needs is missing")
NO_MODEL = ErrorCode("A0210", Kind.INPUT_REJECTED, "A folder or repository has no GGUF model of that name")

INCOMPLETE = WarningCode("A0220", "The file lacks some or all of its tensor data")
UNKNOWN_TYPE = WarningCode("A0221", "Tensors of an unknown type were measured from their offsets")
ASSUMED_CACHE = WarningCode("A0222", "The architecture's cache layout is not known, so one was assumed")
CACHE_NOT_DERIVED = WarningCode("A0223", "The metadata does not give the cost of context")
COSTS_ACCURACY = WarningCode("A0224", "Uniform bfp4 was chosen, which costs accuracy")
REQUANTIZED = WarningCode("A0225", "The chosen rung would be made from weights that are already quantized")
PAST_TRAINED_CONTEXT = WarningCode("A0226", "The context is longer than the model was trained for")
NO_EFFECT = WarningCode("A0227", "An option has no effect on this plan")
FOREIGN_LADDER = WarningCode("A0228", "The ladder's formats are not those of the card")
ODD_ROWS = WarningCode("A0229", "Some rows fit no quantized block, and are counted as F16")
UNMEASURED = WarningCode(
    "A0230", "Part of the memory could not be checked against llama.cpp, so a fit is not certain"
)
SKIPPED_FILE = WarningCode("A0231", "A file of a folder or repository was left out of the ranking")
MIXED_MODELS = WarningCode("A0232", "The files of a folder or repository are of different models")
BIG_ENDIAN = WarningCode(
    "A0233", "The file is big-endian, and must be converted before a GPU's host loads it"
)
