from .options import ReadOptions as ReadOptions
from .planning import Plan as Plan
from .planning import plan as plan
from .reading import check as check
from .reading import read as read
from .split import Split as Split
