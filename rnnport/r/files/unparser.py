"""rdata's writer, with quick strings and the record types that it lacks."""

from dataclasses import replace
from typing import Any

from rdata.parser import CharFlags, RData, RExtraInfo, RVersions
from rdata.unparser._unparser import pack_r_object_info
from rdata.unparser._xdr import UnparserXDR

from rnnport.r.files.nodes import NULL, RObject, Type, make, resolved

R_3_5 = 0x030500
_BARE = (Type.GLOBALENV, Type.EMPTYENV, Type.BASEENV, Type.MISSINGARG, Type.NILVALUE)
_CELLS = (Type.LIST, Type.LANG, Type.CLO, Type.PROM, Type.DOT)


def unparse(node: RObject, file: Any) -> None:
    _Writer(file).unparse_r_data(RData(RVersions(3, R_3_5, R_3_5), RExtraInfo("UTF-8"), node))


def _string(text: str | bytes | None) -> bytes:
    if text is None:
        return b"\0\0\0\x09\xff\xff\xff\xff"
    if isinstance(text, bytes):
        data, mark = text, _BYTES
    else:
        data, mark = text.encode(), _ASCII if text.isascii() else _UTF8
    if 0 in data:
        raise ValueError(f"R's strings cannot hold a NUL character; got {text!r:.60}")
    return mark + len(data).to_bytes(4) + data


_BYTES, _ASCII, _UTF8 = (
    (mark << 12 | Type.CHAR.value).to_bytes(4)
    for mark in (CharFlags.BYTES, CharFlags.ASCII, CharFlags.UTF8)
)


class _Writer(UnparserXDR):
    def unparse_int(self, value: Any) -> None:
        self.file.write(int(value).to_bytes(4, signed=True))

    def unparse_r_object(self, obj: RObject) -> None:
        obj = resolved(obj)
        while obj.info.type in _CELLS:  # a loop, since a long list is not a deep one
            info = replace(obj.info, tag=obj.tag is not None, attributes=bool(obj.attributes))
            self.unparse_int(pack_r_object_info(info))
            for part in filter(None, (obj.attributes, obj.tag, obj.value[0])):
                self.unparse_r_object(part)
            obj = resolved(obj.value[1])
        kind = obj.info.type
        if kind is Type.CHAR:
            self.file.write(_string(obj.value))
        elif kind is Type.BCODE:
            self.unparse_r_object(obj.value[1][0])  # the expression that was compiled
        elif kind is Type.ENV:
            self.unparse_r_object(make(Type.GLOBALENV))
        elif kind in _BARE:
            self.unparse_int(kind.value)
        elif kind in (Type.STR, Type.RAW, Type.S4, Type.EXTPTR, Type.SPECIAL):
            self.unparse_int(pack_r_object_info(obj.info))
            self._contents(obj)
            if obj.info.attributes:
                self.unparse_r_object(obj.attributes or NULL)
        else:
            super().unparse_r_object(obj)

    def _contents(self, obj: RObject) -> None:
        if obj.info.type is Type.EXTPTR:
            self.unparse_r_object(NULL)
            self.unparse_r_object(NULL)
        elif obj.info.type is not Type.S4:
            self.unparse_int(len(obj.value))
            is_text = obj.info.type is Type.STR
            self.file.write(b"".join(map(_string, obj.value)) if is_text else bytes(obj.value))
