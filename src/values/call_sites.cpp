#include "values/call_sites.h"

#include "dwarf/declaration.h"
#include "values/evaluation.h"

namespace spoor {
namespace {

using dwarf::Attribute;
using dwarf::Die;
using dwarf::Tag;
using dwarf::Value;

// DWARF 5's entry, or the GNU extension that came before it.
struct CallSite {
  Die die;
  FileAddress after;  // The return address, or for a jump some address after its first byte.
  bool is_tail_call = false;
  Value origin;
  Value target;  // An expression, for a call through a pointer.
};

Result<CallSite> read_call_site(const Die& die) {
  CallSite site{die};
  Value return_pc;
  Value call_pc;
  SPOOR_TRY(die.for_each_attribute([&](Attribute name, const Value& value) {
    using enum Attribute;
    if (name == kCallReturnPc || name == kLowPc) return_pc = value;
    if (name == kCallPc) call_pc = value;
    if (name == kCallTailCall || name == kGnuTailCall) site.is_tail_call = value.number != 0;
    if (name == kCallOrigin || name == kAbstractOrigin) site.origin = value;
    if (name == kCallTarget || name == kGnuCallSiteTarget) site.target = value;
  }));
  if (return_pc) {
    site.after = {SPOOR_TRY(die.unit().address(return_pc))};
  } else if (call_pc) {
    site.after = {SPOOR_TRY(die.unit().address(call_pc)) + 1};
  }
  return site;
}

Status for_each_call_site(const Die& function, FunctionRef<Status(const CallSite&)> visit) {
  dwarf::DieWalker walker(function);
  while (walker.next()) {
    const Tag tag = walker.die().tag();
    if (tag == Tag::kCallSite || tag == Tag::kGnuCallSite)
      SPOOR_TRY(visit(SPOOR_TRY(read_call_site(walker.die()))));
    if (tag == Tag::kCallSite || tag == Tag::kGnuCallSite || tag == Tag::kSubprogram)
      walker.skip_children();
  }
  return walker.status();
}

Result<bool> lists_its_tail_calls(const Die& function) {
  bool does = false;
  SPOOR_TRY(function.for_each_attribute([&](Attribute name, const Value&) {
    using enum Attribute;
    does = does || name == kCallAllCalls || name == kCallAllTailCalls || name == kGnuAllCallSites ||
           name == kGnuAllTailCallSites;
  }));
  return does;
}

struct Hop {
  const Module* module;
  CallSite site;
};

// Finds the chains of tail calls that end at one function.
class ChainSearch {
 public:
  ChainSearch(Program& program, const Activation& goal)
      : program_(program),
        goal_{goal.module, goal.scopes->entry},
        goal_name_(called_name(goal.scopes->symbol)),
        path_(program.arena()) {}

  Callee goal() const { return goal_; }

  // Whom a call in `module` names.
  Result<Callee> named_by(const CallSite& site, const Module& module) {
    const std::optional<Die> origin =
        site.origin ? SPOOR_TRY(site.die.unit().follow(site.origin)) : std::nullopt;
    if (!origin) return Callee();
    if (const auto entry = SPOOR_TRY(entry_of(*origin, program_.arena())))
      return Callee{&module, *entry};
    const dwarf::Declaration declared = SPOOR_TRY(dwarf::declaration_of(*origin));
    const std::string_view name =
        declared.linkage_name.empty() ? declared.name : declared.linkage_name;
    if (!name.empty() && name == goal_name_) return goal_;
    const Callee near = SPOOR_TRY(program_.function_named(module, name));
    return near.module != nullptr ? near : program_.function_named(*goal_.module, name);
  }

  Status explore(Callee from) {
    constexpr size_t kMaxLength = 8;
    constexpr int kMaxFunctions = 64;
    const Scopes* scopes = SPOOR_TRY(program_.scopes_at(*from.module, from.entry));
    if (scopes == nullptr || scopes->entry != from.entry) {
      has_exit_ = true;
      return {};
    }
    if (path_.size() == kMaxLength || ++functions_ > kMaxFunctions ||
        !SPOOR_TRY(lists_its_tail_calls(scopes->function()))) {
      is_in_doubt_ = true;
    }
    return for_each_call_site(scopes->function(), [&](const CallSite& site) -> Status {
      if (!site.is_tail_call || is_in_doubt_) return {};
      if (!site.origin) {
        is_in_doubt_ = true;
        return {};
      }
      const Callee next = SPOOR_TRY(named_by(site, *from.module));
      SPOOR_TRY(path_.push({from.module, site}));
      if (next == goal_) {
        is_in_doubt_ = !chain_.empty();
        chain_ = SPOOR_TRY(program_.arena().copy(path_.span()));
      } else if (next.module != nullptr) {
        SPOOR_TRY(explore(next));
      } else {
        has_exit_ = true;
      }
      path_.pop();
      return {};
    });
  }

  // Outermost first. Empty unless no other is possible.
  std::span<const Hop> only_chain() const {
    return is_in_doubt_ || has_exit_ ? std::span<const Hop>() : chain_;
  }
  // A function in another library is taken not to come back by a tail call.
  bool may_reach_goal() const { return is_in_doubt_ || !chain_.empty(); }

 private:
  Program& program_;
  const Callee goal_;
  const std::string_view goal_name_;
  Vector<Hop> path_;
  std::span<const Hop> chain_;
  int functions_ = 0;
  bool is_in_doubt_ = false;
  bool has_exit_ = false;  // Some tail call leads to code that is not described.
};

Result<std::optional<CallSite>> call_in(const Activation& caller) {
  const FileAddress return_address = caller.module->bias.to_file({caller.frame.address});
  std::optional<CallSite> found;
  SPOOR_TRY(for_each_call_site(caller.scopes->function(), [&](const CallSite& site) {
    if (site.after == return_address && !site.is_tail_call) found = site;
    return Status();
  }));
  return found;
}

Result<Callee> pointed_to(const CallSite& site, const Activation& caller, const Module& likely,
                          Memory& memory) {
  const std::optional<uint64_t> target =
      SPOOR_TRY(Evaluation(caller, memory).value_of(site.die, site.target));
  if (!target) return Callee();
  const RuntimeAddress entry{memory.architecture().code_address(*target)};
  for (const Module* module : {&likely, caller.module}) {
    if (module->has_code_at(entry)) return Callee{module, module->bias.to_file(entry)};
  }
  return Callee();
}

}  // namespace

Result<std::span<const Activation>> link_to_caller(Activation& callee, const Activation& caller,
                                                   Program& program, Memory& memory) {
  constexpr std::span<const Activation> kNone;
  if (callee.scopes == nullptr || caller.scopes == nullptr ||
      caller.frame.kind != AddressKind::kReturn)
    return kNone;
  const std::optional<CallSite> site = SPOOR_TRY(call_in(caller));
  if (!site) return kNone;

  ChainSearch search(program, callee);
  const Callee first = SPOOR_TRY(site->origin ? search.named_by(*site, *caller.module)
                                              : pointed_to(*site, caller, *callee.module, memory));
  if (first.module == nullptr) return kNone;
  if (first != search.goal()) SPOOR_TRY(search.explore(first));
  const std::span<const Hop> chain = search.only_chain();
  if (first != search.goal() && chain.empty()) return kNone;

  // A function that can tail-call itself may have been entered again, with other arguments.
  ChainSearch again(program, callee);
  SPOOR_TRY(again.explore(again.goal()));

  const std::span<Activation> lost = SPOOR_TRY(program.arena().array<Activation>(chain.size()));
  const Activation* outer = &caller;
  Die call = site->die;
  for (size_t i = 0; i < chain.size(); ++i) {
    const auto& [module, jump] = chain[i];
    Activation& activation = lost[lost.size() - 1 - i];
    activation = {.frame = {.address = module->bias.to_runtime(jump.after).value},
                  .is_tail_caller = true,
                  .module = module,
                  .scopes = SPOOR_TRY(program.scopes_at(*module, {jump.after.value - 1})),
                  .call_site = std::exchange(call, jump.die),
                  .caller = std::exchange(outer, &activation)};
  }
  if (!again.may_reach_goal()) {
    callee.call_site = call;
    callee.caller = outer;
  }
  return lost;
}

}  // namespace spoor
