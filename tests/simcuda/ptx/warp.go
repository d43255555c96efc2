package main

import "fmt"

var warpForms = []form{
	{"bar.warp.sync", func(in *instruction) {
		in.takes(1)
		in.collective("warp_sync", in.read(in.operands[0], "u32"))
	}},
	{"shfl.sync.(up|down|bfly|idx).b32", shuffle},
	{"vote.sync.((all|any|uni).pred|ballot.b32)", vote},
	{"ldmatrix.sync.aligned(.m8n8.x[124](.trans)?|.x[124](.trans)?.m8n8)(.shared)?.b16", loadMatrices},
	{"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", multiplyMatrices},
	{"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", multiplyMatrices},
}

const allLanes = "0xffffffff"

// collective gives the machine this lane's words, and leaves its results in `words`.
func (in *instruction) collective(name, members string, words ...string) {
	for i, word := range words {
		in.emit("words[%d] = %s;", i, word)
	}
	in.emit("machine.collective(%s, %s, words, %s);", name, members, in.site(in.space(), 16))
}

func (in *instruction) readWords(operands []operand) []string {
	words := make([]string, len(operands))
	for i, o := range operands {
		words[i] = in.read(o, "u32")
	}
	return words
}

func (in *instruction) writeWords(operands []operand) {
	for i, o := range operands {
		in.write(o, "u32", fmt.Sprintf("words[%d]", i))
	}
}

func shuffle(in *instruction) {
	in.takes(5)
	in.collective("shfl_"+in.modifiers[2], in.read(in.operands[4], "u32"), in.readWords(in.operands[1:4])...)
	value, inRange := in.operands[0].results()
	in.write(value, "u32", "words[0]")
	in.write(inRange, "pred", "words[1]")
}

func vote(in *instruction) {
	in.takes(3)
	in.collective("vote_"+in.modifiers[2], in.read(in.operands[2], "u32"), in.read(in.operands[1], "pred"))
	in.write(in.operands[0], in.types[0], "words[0]")
}

func loadMatrices(in *instruction) {
	in.takes(2)
	count := map[string]int{"x1": 1, "x2": 2, "x4": 4}[in.which("x1", "x2", "x4")]
	address, transposed := in.address(in.operands[1]), "0"
	if in.has("trans") {
		transposed = "1"
	}
	in.collective("ldmatrix", allLanes, address, "(u64)"+address+" >> 32", fmt.Sprint(count), transposed)
	in.writeWords(in.vector(in.operands[0], count))
}

func multiplyMatrices(in *instruction) {
	in.takes(4)
	var words []string
	for i, count := range []int{4, 2, 4} {
		words = append(words, in.readWords(in.vector(in.operands[1+i], count))...)
	}
	in.collective("mma_"+string(in.types[1]), allLanes, words...)
	in.writeWords(in.vector(in.operands[0], 4))
}
