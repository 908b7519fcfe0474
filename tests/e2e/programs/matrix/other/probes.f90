! The probes of include/probe.h in Fortran: each constant spells its probe in an instruction.
module lab
  implicit none
  integer(8), volatile :: sink
contains
  subroutine entry() bind(c)
    call leaf()  ! @51.1 entry
    sink = sink + 1
  contains
    subroutine leaf()
      sink = int(z'31353a45424f5250', 8)  ! @51.0 leaf
    end subroutine
  end subroutine
end module
