# Telling a link with no scheme from words with a full stop between them.

cdef enum:
    LONGEST_HOST = 253  # characters in a domain name


cdef inline bint in_host(uint32_t character) noexcept nogil:
    return (character & ALPHANUMERIC != 0) & (character & CODE < 128)


cdef inline bint joins_host(const uint32_t* at) noexcept nogil:
    """Whether this is a dot or hyphen that a host's name could go on from."""
    return among(at[0], ".-") & in_host(at[1])


cdef bint starts_bare_link(const uint32_t* first) noexcept nogil:
    """Whether a link with no scheme starts here, such as `bit.ly/3x` or `example.com`.

    People leave out the space after a full stop, so a host with no path needs a common ending.
    """
    cdef const uint32_t* at = first
    cdef const uint32_t* ending = NULL  # what follows the last dot
    cdef Py_ssize_t i
    if not in_host(at[0]):
        return False
    while at - first < LONGEST_HOST and (in_host(at[0]) or joins_host(at)):
        if at[0] & CODE == c'.':
            ending = at + 1
        at += 1
    if ending == NULL or not 2 <= at - ending <= 8 or at[0] & IN_WORD or at[0] & CODE == c'@':
        return False
    if starts(first - 1, "@") or among((first - 1)[0], ".-") and in_host((first - 2)[0]):
        return False  # an e-mail address, or the middle of a name that was no link
    for i in range(at - ending):
        if not ending[i] & LETTER:
            return False
    if at[0] & CODE == c'/' and (in_host(at[1]) or among(at[1], "@#~?")):
        return True
    return at - ending == 3 and (
        starts(ending, "com") or starts(ending, "org") or starts(ending, "net")
        or starts(ending, "gov") or starts(ending, "edu")
    ) or at - first > 6 and starts(at - 6, ".co.uk")
