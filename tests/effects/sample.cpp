// Prints what LLVM knows of every form of instruction that its disassembler accepts.
//
// Usage: sample TRIPLE CPU FEATURES BITS FORCED [LLVM OPTION]
// BITS is the length of the encodings to try, and FORCED the bits to set in each, in hexadecimal.
//
// A line has these fields, separated by tabs: the opcode, the text, the traits, and then one field for
// each register that it touches. That field is `d` or `u` for an operand that is defined or used,
// `D` or `U` for an implicit one, and then the register's name and those of its parts.

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include <algorithm>
#include <deque>
#include <random>
#include <set>
#include <unordered_map>

using namespace llvm;

static const size_t SAMPLES_OF_A_FORM = 6;
static const int RANDOM_ENCODINGS = 3'000'000;

struct Sampler {
  Triple triple;
  const Target *target;
  MCRegisterInfo *registers;
  MCInstrInfo *instructions;
  MCSubtargetInfo *subtarget;
  MCContext *context;
  MCInstPrinter *printer;
  std::unique_ptr<MCDisassembler> disassembler;
  int bits;
  uint64_t forced;
  // By opcode, mnemonic, punctuation and the number of different registers.
  std::unordered_map<std::string, std::set<std::string>> forms;
  std::unordered_map<unsigned, std::set<std::string>> mnemonics;
  std::deque<std::pair<unsigned, uint64_t>> unexplored;

  void describe(const char *role, MCRegister whole) {
    // MIPS prints its floating-point status register like `$ra`, and lets each branch use `$at` in case
    // the compiler has to lengthen it.
    if (triple.isMIPS() && isupper(*role) && is_contained({"FCR31", "AT"}, StringRef(registers->getName(whole))))
      return;
    outs() << '\t' << role;
    for (MCRegister part : registers->subregs_inclusive(whole)) {
      outs() << ' ';
      if (isupper(*role) || !strcmp(registers->getName(part), "CPSR"))
        outs() << registers->getName(part) << ' ';
      printer->printRegName(outs(), part);
      // A double is a pair of registers only on targets where the compiler never uses the odd one alone.
      if (triple.isMIPS())
        break;
    }
  }

  void print(const MCInst &instruction, const std::string &text) {
    const MCInstrDesc &facts = instructions->get(instruction.getOpcode());
    StringRef opcode = instructions->getName(instruction.getOpcode());
    bool isArm = triple.isARM() || triple.isThumb();
    // LLVM does not say of these that they write their lists.
    bool writesList = facts.variadicOpsAreDefs();
    for (const char *start : {"VLDM", "FLDM", "sysLDM", "t2CLRM", "VSCCLRM"})
      writesList |= isArm && opcode.starts_with(start);
    outs() << opcode << '\t' << text << '\t'
           << (facts.mayLoad() ? "load " : "") << (facts.mayStore() ? "store " : "")
           << (facts.isCall() ? "call " : "") << (facts.isBranch() || facts.isReturn() ? "branch " : "")
           << (facts.mayRaiseFPException() ? "float " : "");
    for (unsigned index = 0; index < instruction.getNumOperands(); index++) {
      const MCOperand &operand = instruction.getOperand(index);
      if (!operand.isReg() || !operand.getReg())
        continue;
      bool isFixed = index < facts.getNumOperands();
      // MVE's source of the inactive lanes, which there are none of without a predicate.
      if (isArm && isFixed && facts.operands()[index].OperandType == MCOI::OPERAND_FIRST_TARGET)
        continue;
      // Arm's lists of registers start with the last fixed operand.
      bool isListed = writesList && index + 1 >= facts.getNumOperands();
      bool isOptional = isFixed && facts.operands()[index].isOptionalDef();
      describe(index < facts.getNumDefs() || isListed || isOptional ? "d" : "u", operand.getReg());
    }
    for (MCPhysReg implicit : facts.implicit_defs())
      describe("D", implicit);
    for (MCPhysReg implicit : facts.implicit_uses())
      describe("U", implicit);
    outs() << '\n';
  }

  void attempt(uint64_t encoding) {
    encoding |= forced;
    uint8_t bytes[8] = {};
    for (int index = 0; index < bits / 8; index++)
      bytes[index] = encoding >> (triple.isLittleEndian() ? 8 * index : bits - 8 - 8 * index);
    MCInst instruction;
    uint64_t size;
    auto status = disassembler->getInstruction(instruction, size, bytes, 0, nulls());
    if (status == MCDisassembler::Fail)
      return;
    // These leave the disassembler in a state that predicates what follows.
    StringRef opcode = instructions->getName(instruction.getOpcode());
    if (opcode == "t2IT" || opcode.starts_with("MVE_VPT") || opcode == "MVE_VPST")
      disassembler.reset(target->createMCDisassembler(*subtarget, *context));
    if (status != MCDisassembler::Success)
      return;
    std::string printed;
    raw_string_ostream stream(printed);
    printer->printInst(&instruction, 0, "", *subtarget, stream);
    // MIPS puts directives around `rdhwr`.
    StringRef line = StringRef(printed).trim();
    while (line.starts_with(".set"))
      line = line.split('\n').second.trim();
    std::string text = line.split('\n').first.str();
    std::replace_if(text.begin(), text.end(), isspace, ' ');
    std::string mnemonic = text.substr(0, text.find(' '));
    std::string form = opcode.str() + ' ' + mnemonic;
    for (char letter : text.substr(mnemonic.size()))
      if (strchr(" ,[]()!^/#", letter))
        form += letter;
    // Only an instruction whose registers all differ shows the role of each.
    std::set<unsigned> distinct;
    for (const MCOperand &operand : instruction)
      if (operand.isReg() && operand.getReg() &&
          none_of(distinct, [&](unsigned other) { return registers->regsOverlap(other, operand.getReg()); }))
        distinct.insert(operand.getReg());
    form += std::to_string(distinct.size());
    std::set<std::string> &samples = forms[form];
    if (samples.size() == SAMPLES_OF_A_FORM || !samples.insert(text).second)
      return;
    print(instruction, text);
    mnemonics[instruction.getOpcode()].insert(mnemonic);
    if (samples.size() == 1)
      unexplored.push_back({instruction.getOpcode(), encoding});
  }

  // An alias stands for a field that is all zeros or all ones, equals another, or has one value.
  void explore(unsigned opcode, uint64_t encoding) {
    for (int low = 0; low < bits; low++)
      attempt(encoding ^ 1ull << low);
    for (int low = 0; low < bits; low++)
      for (int width = 2; width <= 16 && low + width <= bits; width++) {
        uint64_t field = ((1ull << width) - 1) << low;
        attempt(encoding & ~field);
        attempt(encoding | field);
      }
    for (int from = 0; from + 5 <= bits; from++)
      for (int to = 0; to + 5 <= bits; to++)
        if (abs(from - to) == 5 || abs(from - to) == 10 || abs(from - to) == 11)
          attempt((encoding & ~(31ull << to)) | (encoding >> from & 31) << to);
    size_t aliases = mnemonics[opcode].size();
    if (aliases < 2 || aliases > 60)
      return;
    for (int low : {5, 11, 12, 20})
      for (uint64_t value = 0; value < 4096; value++)
        attempt((encoding & ~(4095ull << low)) | value << low);
  }
};

int main(int count, char **arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  InitializeAllDisassemblers();
  const char *options[] = {arguments[0], arguments[6]};
  cl::ParseCommandLineOptions(count - 5, options);
  Sampler sampler;
  std::string error;
  const Triple &triple = sampler.triple = Triple(arguments[1]);
  const Target *target = sampler.target = TargetRegistry::lookupTarget(triple, error);
  sampler.registers = target->createMCRegInfo(triple);
  sampler.instructions = target->createMCInstrInfo();
  sampler.subtarget = target->createMCSubtargetInfo(triple, arguments[2], arguments[3]);
  MCAsmInfo *syntax = target->createMCAsmInfo(*sampler.registers, triple, MCTargetOptions());
  sampler.context = new MCContext(triple, syntax, sampler.registers, sampler.subtarget);
  sampler.printer = target->createMCInstPrinter(triple, syntax->getAssemblerDialect(), *syntax,
                                                *sampler.instructions, *sampler.registers);
  sampler.disassembler.reset(target->createMCDisassembler(*sampler.subtarget, *sampler.context));
  sampler.bits = atoi(arguments[4]);
  sampler.forced = strtoull(arguments[5], nullptr, 16);

  std::mt19937_64 random(1);
  for (int round = 0; round < RANDOM_ENCODINGS; round++) {
    uint64_t encoding = random();
    // Many instructions leave most of their fields zero.
    for (int thinning = round % 3; thinning > 0; thinning--)
      encoding &= random();
    sampler.attempt(encoding);
  }
  for (; !sampler.unexplored.empty(); sampler.unexplored.pop_front())
    sampler.explore(sampler.unexplored.front().first, sampler.unexplored.front().second);
}
