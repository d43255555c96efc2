package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

// Products of few rows wait only for memory, so both sets have AVX2's.
var (
	fewFloats  = [...]productKernel{multiplyRows1, multiplyRows2, multiplyRows3}
	fewLevels  = [...]productKernel{multiplyLevelsRows1, multiplyLevelsRows2, multiplyLevelsRows3}
	fewShifted = [...]productKernel{multiplyShiftedRows1, multiplyShiftedRows2, multiplyShiftedRows3}
)

var avx2 = kernels{
	name: "avx2", lanes: lanes,
	products: [...]products{
		onFloats: {panelRow: isa.TileCols, usual: multiplyPanels, single: multiplyPanels, fewRows: fewFloats},
		onLevels: {panelRow: isa.TileCols, usual: multiplyPoints, single: multiplyPoints},
	},
	levels:  products{panelRow: isa.CodeRow, usual: multiplyLevelsPanels, fewRows: fewLevels},
	lifted:  products{panelRow: isa.CodeRow, usual: multiplyLevelsPanels, fewRows: fewLevels},
	shifted: products{panelRow: isa.CodeRow, usual: multiplyShiftedPanels, fewRows: fewShifted},
	transforms: [...][5]transforms{
		onFloats: {2: {winogradFilters2, winogradInput2, winogradOutput2}, 4: {winogradFilters4, winogradInput4, winogradOutput4}},
		onLevels: {2: {levelTilesFilters2, levelTilesInput2, levelTilesOutput2}, 4: {levelTilesFilters4, levelTilesInput4, levelTilesOutput4}},
	},
	sweeps: sweeps{3: {1: depthwise3By1, 2: depthwise3By2}, 5: {1: depthwise5By1, 2: depthwise5By2}, 7: {1: depthwise7By1, 2: depthwise7By2}},
	conversions: conversions{
		isa.Float: {nil, convertFloatToInt32, convertFloatToInt16, convertFloatToInt8, convertFloatToUint8},
		isa.Int32: {convertInt32ToFloat, convertInt32ToInt32, convertInt32ToInt16, convertInt32ToInt8, convertInt32ToUint8},
		isa.Int16: {convertInt16ToFloat, convertInt16ToInt32, convertInt16ToInt16, convertInt16ToInt8, convertInt16ToUint8},
		isa.Int8:  {convertInt8ToFloat, convertInt8ToInt32, convertInt8ToInt16, convertInt8ToInt8, convertInt8ToUint8},
		isa.Uint8: {convertUint8ToFloat, convertUint8ToInt32, convertUint8ToInt16, convertUint8ToInt8, convertUint8ToUint8},
		isa.Whole: {convertWholeToFloat, convertWholeToInt32, convertWholeToInt16, convertWholeToInt8, convertWholeToUint8},
	},
	addLevels: addScaledLevels,
}

var avx512 = kernels{
	name: "avx512", lanes: 2 * lanes,
	products: [...]products{
		onFloats: {panelRow: isa.TileCols, usual: multiplyPanelsWide, single: multiplyPanelWide, fewRows: fewFloats},
		onLevels: {panelRow: isa.TileCols, usual: multiplyPointsWide, single: multiplyPointsWide},
	},
	levels:  products{panelRow: isa.CodeRow, usual: multiplyQuadsWide, fewRows: fewLevels},
	lifted:  products{panelRow: isa.CodeRow, usual: multiplyLiftedQuadsWide, fewRows: fewLevels},
	shifted: products{panelRow: isa.CodeRow, usual: multiplyShiftedWide, fewRows: fewShifted},
	transforms: [...][5]transforms{
		onFloats: {2: {winogradFilters2Wide, winogradInput2Wide, winogradOutput2Wide}, 4: {winogradFilters4Wide, winogradInput4Wide, winogradOutput4Wide}},
		onLevels: {4: {levelTilesFilters4Wide, levelTilesInput4Wide, levelTilesOutput4Wide}},
	},
	sweeps: sweeps{3: {1: depthwise3By1Wide, 2: depthwise3By2Wide}, 5: {1: depthwise5By1Wide, 2: depthwise5By2Wide}, 7: {1: depthwise7By1Wide, 2: depthwise7By2Wide}},
	conversions: conversions{
		isa.Float: {nil, convertFloatToInt32Wide, convertFloatToInt16Wide, convertFloatToInt8Wide, convertFloatToUint8Wide},
		isa.Int32: {convertInt32ToFloatWide, convertInt32ToInt32Wide, convertInt32ToInt16Wide, convertInt32ToInt8Wide, convertInt32ToUint8Wide},
		isa.Int16: {convertInt16ToFloatWide, convertInt16ToInt32Wide, convertInt16ToInt16Wide, convertInt16ToInt8Wide, convertInt16ToUint8Wide},
		isa.Int8:  {convertInt8ToFloatWide, convertInt8ToInt32Wide, convertInt8ToInt16Wide, convertInt8ToInt8Wide, convertInt8ToUint8Wide},
		isa.Uint8: {convertUint8ToFloatWide, convertUint8ToInt32Wide, convertUint8ToInt16Wide, convertUint8ToInt8Wide, convertUint8ToUint8Wide},
		isa.Whole: {convertWholeToFloatWide, convertWholeToInt32Wide, convertWholeToInt16Wide, convertWholeToInt8Wide, convertWholeToUint8Wide},
	},
	addLevels: addScaledLevelsWide,
}
